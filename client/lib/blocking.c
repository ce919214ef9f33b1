/* The functions that start a batch of one action and wait for it. */
#include "basalt.h"

#include "common/error.h"
#include "common/slice.h"

static basalt_status run(basalt_table *table, const basalt_action *action, bool *applied, basalt_row **row,
                         basalt_error *err) {
    if (applied != NULL) *applied = false;
    if (row != NULL) *row = NULL;
    basalt_call *call;
    basalt_status rc = basalt_start(table, action, 1, &call, err);
    if (rc != BASALT_OK) return rc;
    basalt_wait(call, NULL);
    const basalt_outcome *outcome = basalt_call_outcome(call, 0);
    rc = outcome->status;
    if (applied != NULL) *applied = outcome->applied;
    if (rc != BASALT_OK) basalt_error_set(err, rc, "%s", outcome->message);
    if (rc == BASALT_OK && row != NULL) {
        *row = (basalt_row *)&outcome->row; /* basalt_row_free() finds the call from this address. */
    } else {
        basalt_call_free(call);
    }
    return rc;
}

basalt_status basalt_get(basalt_table *table, const basalt_get_request *request, basalt_row **row,
                         basalt_error *err) {
    return run(table, &(basalt_action){.get = request}, NULL, row, err);
}

basalt_status basalt_mutate_row(basalt_table *table, const basalt_condition *condition,
                                const basalt_mutation *mutations, size_t mutation_count, bool *applied,
                                basalt_row **result, basalt_error *err) {
    basalt_action action = {.mutations = mutations, .mutation_count = mutation_count, .condition = condition};
    return run(table, &action, applied, result, err);
}

basalt_status basalt_mutate(basalt_table *table, const basalt_mutation *mutation, basalt_row **result,
                            basalt_error *err) {
    return basalt_mutate_row(table, NULL, mutation, 1, NULL, result, err);
}

basalt_cell basalt_value_cell(basalt_slice family, basalt_slice qualifier, basalt_slice value) {
    return (basalt_cell){
        .family = family,
        .qualifier = qualifier,
        .value = value,
        .timestamp = BASALT_NOW,
        .type = BASALT_CELL_PUT,
    };
}

basalt_cell basalt_marker_cell(basalt_cell_type type, basalt_slice family, basalt_slice qualifier,
                               int64_t timestamp) {
    return (basalt_cell){.family = family, .qualifier = qualifier, .timestamp = timestamp, .type = type};
}

basalt_status basalt_put(basalt_table *table, basalt_slice row, basalt_slice family, basalt_slice qualifier,
                         basalt_slice value, basalt_error *err) {
    basalt_cell cell = basalt_value_cell(family, qualifier, value);
    return basalt_mutate(table, &(basalt_mutation){.row = row, .cells = &cell, .cell_count = 1}, NULL, err);
}

basalt_status basalt_delete_row(basalt_table *table, basalt_slice row, basalt_error *err) {
    return basalt_mutate(table, &(basalt_mutation){.type = BASALT_DELETE, .row = row}, NULL, err);
}

basalt_status basalt_increment(basalt_table *table, basalt_slice row, basalt_slice family,
                               basalt_slice qualifier, int64_t amount, int64_t *sum, basalt_error *err) {
    uint8_t bytes[sizeof amount];
    basalt_store_be64(bytes, (uint64_t)amount);
    basalt_cell cell = basalt_value_cell(family, qualifier, basalt_slice_of(bytes, sizeof bytes));
    basalt_mutation increment = {.type = BASALT_INCREMENT, .row = row, .cells = &cell, .cell_count = 1};
    basalt_row *result;
    basalt_status rc = basalt_mutate(table, &increment, &result, err);
    if (rc != BASALT_OK) return rc;
    const basalt_cell *counter = basalt_row_find(result, family, qualifier);
    if (counter == NULL || counter->value.size != sizeof bytes) {
        rc = basalt_fail(err, BASALT_CORRUPT, "server answered an increment without its sum");
    } else if (sum != NULL) {
        *sum = (int64_t)basalt_load_be64(counter->value.data);
    }
    basalt_row_free(result);
    return rc;
}
