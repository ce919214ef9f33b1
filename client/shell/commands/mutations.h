/* mutations.h: making the mutations and conditions that the writing commands send. They live in the call's
 * arena. */
#ifndef BASALT_SHELL_MUTATIONS_H
#define BASALT_SHELL_MUTATIONS_H

#include "client/shell/commands/options.h"

/* The commands that change one column, or with SHELL_DELETEALL perhaps more. */
typedef enum {
    SHELL_PUT,
    SHELL_DELETE,
    SHELL_DELETEALL,
    SHELL_INCR,
    SHELL_APPEND,
} shell_change;

/* Takes the arguments that follow the row in the command for `change`. */
basalt_mutation shell_take_mutation(shell_call *call, shell_change change, basalt_slice row);

/* Reads a hash like {PUT => 'f:q', VALUE => 'v'}. */
basalt_mutation shell_as_mutation(shell_call *call, shell_value hash, basalt_slice row);

/* Takes a hash like {COLUMN => 'f:q', VALUE => 'v'} or {FILTER => "..."}. */
basalt_condition shell_take_condition(shell_call *call);

#endif
