#include "client/shell/commands/lookups.h"

#include "common/escape.h"

bool shell_fetch_state(shell_call *call, const char *table, basalt_table_state *state) {
    basalt_client *client = shell_ready(call);
    return client != NULL && shell_check(call, basalt_get_table_state(client, table, state, &call->err));
}

basalt_table_schema *shell_fetch_schema(shell_call *call, const char *table) {
    basalt_table_schema *schema = NULL;
    basalt_client *client = shell_ready(call);
    if (client != NULL) shell_check(call, basalt_describe_table(client, table, &schema, &call->err));
    return schema;
}

basalt_region_list *shell_fetch_regions(shell_call *call, const char *table) {
    basalt_region_list *regions = NULL;
    basalt_client *client = shell_ready(call);
    if (client != NULL) shell_check(call, basalt_list_regions(client, table, &regions, &call->err));
    return regions;
}

basalt_cluster_status *shell_fetch_cluster(shell_call *call) {
    basalt_cluster_status *cluster = NULL;
    basalt_client *client = shell_ready(call);
    if (client != NULL) shell_check(call, basalt_get_cluster_status(client, &cluster, &call->err));
    return cluster;
}

shell_value shell_print_names(shell_call *call, const char *header, basalt_names names) {
    shell_value *items = basalt_arena_alloc(call->arena, names.count * sizeof *items);
    shell_print_lines(call->out, header);
    for (size_t i = 0; i < names.count; i++) {
        items[i] = shell_string(basalt_arena_copy(call->arena, basalt_text(names.names[i])));
        shell_print_bytes(call->out, items[i].text);
    }
    shell_print_row_count(call->out, names.count);
    return shell_array(items, names.count);
}

const char *shell_escaped(shell_call *call, basalt_slice bytes) {
    basalt_buffer buffer = {0};
    basalt_escape(&buffer, bytes);
    const char *text = basalt_arena_text(call->arena, basalt_buffer_slice(&buffer));
    basalt_buffer_free(&buffer);
    return text;
}
