/* options.h: reading a hash of options. A command asks for each that it knows, and whatever is left when it
 * closes the hash is refused, so none is ever ignored. Failures go to the call. */
#ifndef BASALT_SHELL_OPTIONS_H
#define BASALT_SHELL_OPTIONS_H

#include "client/shell/commands/call.h"

/* In the order of basalt_durability. */
#define SHELL_DURABILITIES "USE_DEFAULT SKIP_WAL ASYNC_WAL SYNC_WAL FSYNC_WAL"

typedef struct {
    shell_call *call;
    shell_value hash;
    bool *taken;        /* For each key. */
    const char **asked; /* For suggestions. */
    size_t asked_count;
    size_t asked_capacity;
} shell_options;

/* `hash` may be nil. */
shell_options shell_options_open(shell_call *call, shell_value hash);
void shell_options_close(shell_options *options);

/* NULL if it is not given. As in HBase, nil counts as not given. */
const shell_value *shell_option(shell_options *options, const char *name);

/* The same, but nil is a value. */
const shell_value *shell_option_or_nil(shell_options *options, const char *name);

/* Each returns `otherwise`, or empty, if the option is not given. */
basalt_slice shell_option_bytes(shell_options *options, const char *name);
const char *shell_option_text(shell_options *options, const char *name);
bool shell_option_boolean(shell_options *options, const char *name, bool otherwise);
int shell_option_choice(shell_options *options, const char *name, const char *choices, int otherwise);
int64_t shell_option_integer(shell_options *options, const char *name, int64_t least, int64_t most,
                             int64_t otherwise);

/* [from, to], which includes `from` and not `to`. */
basalt_time_range shell_as_time_range(shell_call *call, shell_value value, const char *what);

/* TIMERANGE, or TIMESTAMP for a range of one millisecond. */
basalt_time_range shell_option_time_range(shell_options *options);

/* ATTRIBUTES, which pass to the server as they are. */
const basalt_attribute *shell_option_attributes(shell_options *options, size_t *count);

#endif
