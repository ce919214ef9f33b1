#include "client/lib/lookup.h"

#include "client/lib/registry.h"
#include "client/lib/scanner.h"
#include "client/lib/table.h"

static basalt_role role_of(const basalt_table *table) {
    return table == table->client->master ? BASALT_ROLE_MASTER : BASALT_ROLE_META;
}

static bool is_in_registry(const basalt_table *table) {
    return table == table->client->meta || table == table->client->master;
}

/* hbase:meta sorts by table first. The row "T" holds the state, the regions follow, and "T ,," is past them.
 */
static basalt_scanner *scan_meta(basalt_table *table) {
    static const basalt_column families[] = {
        {.family = {(const uint8_t *)"info", 4}, .whole_family = true},
        {.family = {(const uint8_t *)"table", 5}, .whole_family = true},
    };
    basalt_arena arena = {0};
    basalt_scan scan = {
        .start_row = basalt_text(table->name),
        .stop_row = basalt_text(basalt_arena_format(&arena, "%s ,,", table->name)),
        .select = {.columns = families, .column_count = BASALT_COUNT_OF(families)},
    };
    basalt_scanner *scanner;
    basalt_status rc = basalt_scanner_open(table->client->meta, &scan, &scanner, NULL);
    BASALT_ASSERT(rc == BASALT_OK);
    basalt_arena_free(&arena);
    return scanner;
}

void basalt_lookup_start(basalt_lookup *lookup, basalt_table *table) {
    if (is_in_registry(table)) {
        lookup->call = basalt_registry_ask(table->client, role_of(table));
    } else {
        lookup->scanner = scan_meta(table);
        lookup->call = basalt_scanner_call(lookup->scanner);
    }
}

static basalt_status poll_registry(basalt_lookup *lookup, basalt_table *table, basalt_error *err) {
    if (lookup->call->running) return BASALT_WOULD_BLOCK;
    basalt_region region = {.name = basalt_text(BASALT_META_TABLE ",,1"), .id = 1};
    basalt_status rc = basalt_registry_answer(lookup->call, role_of(table), &region, err);
    if (rc != BASALT_OK) return rc;
    basalt_region_map_add(&lookup->map, &region);
    return BASALT_OK;
}

basalt_status basalt_lookup_poll(basalt_lookup *lookup, basalt_table *table, basalt_error *err) {
    if (is_in_registry(table)) return poll_registry(lookup, table, err);
    const basalt_row *row;
    basalt_status rc;
    while ((rc = basalt_scanner_poll(lookup->scanner, &row, err)) == BASALT_OK && row != NULL) {
        rc = basalt_region_map_read(&lookup->map, table->client, row, err);
        if (rc != BASALT_OK) return rc;
    }
    if (rc == BASALT_OK && lookup->map.count == 0 && !lookup->map.has_state) {
        return basalt_fail(err, BASALT_NO_SUCH_TABLE, "table \"%s\" does not exist", table->name);
    }
    return rc;
}

void basalt_lookup_stop(basalt_lookup *lookup) {
    basalt_call_free(lookup->call);
    basalt_region_map_free(&lookup->map);
    *lookup = (basalt_lookup){0};
}

basalt_status basalt_lookup_now(basalt_table *table, basalt_region_map *map, basalt_error *err) {
    basalt_lookup lookup = {0};
    basalt_lookup_start(&lookup, table);
    basalt_status rc;
    while ((rc = basalt_lookup_poll(&lookup, table, err)) == BASALT_WOULD_BLOCK) {
        basalt_wait(lookup.call, NULL);
    }
    *map = (basalt_region_map){0};
    if (rc == BASALT_OK) {
        *map = lookup.map;
        lookup.map = (basalt_region_map){0};
    }
    basalt_lookup_stop(&lookup);
    return rc;
}
