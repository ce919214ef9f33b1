#include "client/shell/commands/mutations.h"

#include "client/shell/commands/query.h"

/* A change as the user wrote it. What was left out is nil. */
typedef struct {
    shell_change change;
    shell_value column;
    shell_value value;
    shell_value timestamp;
} written_change;

static const struct {
    const char *key;
    basalt_mutation_type type;
} changes[] = {
    [SHELL_PUT] = {"PUT", BASALT_PUT},
    [SHELL_DELETE] = {"DELETE", BASALT_DELETE},
    [SHELL_DELETEALL] = {"DELETEALL", BASALT_DELETE},
    [SHELL_INCR] = {"INCR", BASALT_INCREMENT},
    [SHELL_APPEND] = {"APPEND", BASALT_APPEND},
};

static bool deletes(shell_change change) {
    return changes[change].type == BASALT_DELETE;
}

static bool builds_on_old_value(shell_change change) {
    return change == SHELL_INCR || change == SHELL_APPEND;
}

static basalt_cell_type marker_type(shell_change change, bool whole_family) {
    if (change == SHELL_DELETE)
        return whole_family ? BASALT_CELL_DELETE_FAMILY_VERSION : BASALT_CELL_DELETE_VERSION;
    return whole_family ? BASALT_CELL_DELETE_FAMILY : BASALT_CELL_DELETE_COLUMN;
}

static basalt_slice cell_value(shell_call *call, const written_change *written) {
    if (written->change != SHELL_INCR) return shell_as_bytes(call, written->value, "the value");
    int64_t amount = 1;
    if (written->value.type != SHELL_NIL)
        amount = shell_as_integer(call, written->value, "the amount", INT64_MIN, INT64_MAX);
    uint8_t *bytes = basalt_arena_alloc(call->arena, sizeof amount);
    basalt_store_be64(bytes, (uint64_t)amount);
    return basalt_slice_of(bytes, sizeof amount);
}

static void set_cell(shell_call *call, const written_change *written, basalt_mutation *mutation) {
    int64_t timestamp = BASALT_NOW;
    if (written->timestamp.type != SHELL_NIL) {
        timestamp = shell_as_integer(call, written->timestamp, "the timestamp", 0, INT64_MAX);
    }
    basalt_column column = shell_as_column(call, written->column, NULL);
    if (column.whole_family && column.family.size == 0) {
        if (written->change != SHELL_DELETEALL) shell_fail(call, "the column is empty");
        mutation->has_timestamp = timestamp != BASALT_NOW;
        mutation->timestamp = timestamp;
        return;
    }
    basalt_cell *cell = basalt_arena_alloc(call->arena, sizeof *cell);
    *cell = basalt_value_cell(column.family, column.qualifier, cell_value(call, written));
    cell->timestamp = timestamp;
    if (deletes(written->change)) cell->type = marker_type(written->change, column.whole_family);
    mutation->cells = cell;
    mutation->cell_count = 1;
}

/* Reads the rest of `options`, and closes them. */
static basalt_mutation make_mutation(shell_options *options, const written_change *written,
                                     basalt_slice row) {
    basalt_mutation mutation = {.type = changes[written->change].type, .row = row};
    set_cell(options->call, written, &mutation);
    mutation.durability =
        (basalt_durability)shell_option_choice(options, "DURABILITY", SHELL_DURABILITIES, 0);
    mutation.attributes = shell_option_attributes(options, &mutation.attribute_count);
    if (!deletes(written->change)) mutation.ttl_ms = shell_option_integer(options, "TTL", 1, INT64_MAX, 0);
    const shell_value *range =
        builds_on_old_value(written->change) ? shell_option(options, "TIMERANGE") : NULL;
    if (range != NULL) mutation.time_range = shell_as_time_range(options->call, *range, "TIMERANGE");
    shell_options_close(options);
    return mutation;
}

static shell_value take_unless_options(shell_call *call) {
    return shell_peek(call) == SHELL_HASH ? (shell_value){0} : shell_take_optional(call);
}

basalt_mutation shell_take_mutation(shell_call *call, shell_change change, basalt_slice row) {
    written_change written = {.change = change};
    written.column = change == SHELL_DELETEALL ? take_unless_options(call) : shell_take(call, "the column");
    if (change == SHELL_PUT || change == SHELL_APPEND) written.value = shell_take(call, "the value");
    if (change == SHELL_INCR) written.value = take_unless_options(call);
    if (!builds_on_old_value(change)) written.timestamp = take_unless_options(call);
    shell_options options = shell_options_open(call, shell_take_optional(call));
    return make_mutation(&options, &written, row);
}

basalt_mutation shell_as_mutation(shell_call *call, shell_value hash, basalt_slice row) {
    shell_options options = shell_options_open(call, shell_as_hash(call, hash, "a change"));
    written_change written = {0};
    size_t kinds = 0;
    for (size_t i = 0; i < BASALT_COUNT_OF(changes); i++) {
        const shell_value *column = shell_option(&options, changes[i].key);
        if (column != NULL) written = (written_change){.change = (shell_change)i, .column = *column};
        kinds += column != NULL;
    }
    if (kinds != 1) shell_fail(call, "a change needs exactly one of PUT, DELETE, DELETEALL, INCR and APPEND");

    const shell_value *value = deletes(written.change) ? NULL : shell_option(&options, "VALUE");
    const shell_value *timestamp =
        builds_on_old_value(written.change) ? NULL : shell_option(&options, "TIMESTAMP");
    if (value == NULL && (written.change == SHELL_PUT || written.change == SHELL_APPEND)) {
        shell_fail(call, "%s needs a VALUE", changes[written.change].key);
    }
    if (value != NULL) written.value = *value;
    if (timestamp != NULL) written.timestamp = *timestamp;
    return make_mutation(&options, &written, row);
}

static void read_value_test(shell_options *options, basalt_condition *condition) {
    shell_call *call = options->call;
    const shell_value *given = shell_option(options, "COLUMN");
    const shell_value *value = shell_option_or_nil(options, "VALUE");
    if (given == NULL || value == NULL) {
        shell_fail(call, "a condition needs a FILTER, or a COLUMN and a VALUE (nil for a missing column)");
        return;
    }
    basalt_column column = shell_as_column(call, *given, NULL);
    condition->family = column.family;
    condition->qualifier = column.qualifier;
    condition->value = shell_as_bytes(call, *value, "VALUE");
    condition->op = (basalt_compare_op)shell_option_choice(
        options, "OP", "LESS LESS_OR_EQUAL EQUAL NOT_EQUAL GREATER_OR_EQUAL GREATER", BASALT_EQUAL);
}

basalt_condition shell_take_condition(shell_call *call) {
    shell_options options =
        shell_options_open(call, shell_as_hash(call, shell_take(call, "the condition"), "the condition"));
    basalt_condition condition = {.filter = shell_option_filter(&options)};
    condition.time_range = shell_option_time_range(&options);
    if (condition.filter.size == 0) read_value_test(&options, &condition);
    shell_options_close(&options);
    return condition;
}
