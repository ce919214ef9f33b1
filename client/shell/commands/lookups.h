/* lookups.h: questions to the server, and lists, that several commands share. Each question first calls
 * shell_ready(), and a failure goes to the call. */
#ifndef BASALT_SHELL_LOOKUPS_H
#define BASALT_SHELL_LOOKUPS_H

#include "client/shell/commands/call.h"

bool shell_fetch_state(shell_call *call, const char *table, basalt_table_state *state);

/* Release these with basalt_free(). They are NULL on failure. */
basalt_table_schema *shell_fetch_schema(shell_call *call, const char *table);
basalt_region_list *shell_fetch_regions(shell_call *call, const char *table);
basalt_cluster_status *shell_fetch_cluster(shell_call *call);

/* Prints `header`, the names and their count, and returns the names as an array. */
shell_value shell_print_names(shell_call *call, const char *header, basalt_names names);

/* `bytes` as the shell prints keys, in the call's arena. */
const char *shell_escaped(shell_call *call, basalt_slice bytes);

#endif
