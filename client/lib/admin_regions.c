/* The administrative functions that hbase:meta or the regions' own servers answer. */
#include "client/lib/admin.h"

#include "proto/admin.pb-c.h"

enum {
    ENCODED_NAME_BYTES = 32
};

static basalt_status read_map(basalt_client *client, const char *name, basalt_region_map *map,
                              basalt_error *err) {
    *map = (basalt_region_map){0};
    basalt_table *table;
    basalt_status rc = basalt_table_open(client, name, &table, err);
    if (rc == BASALT_OK) rc = basalt_lookup_now(table, map, err);
    basalt_table_close(table);
    return rc;
}

basalt_status basalt_get_table_state(basalt_client *client, const char *name, basalt_table_state *state,
                                     basalt_error *err) {
    basalt_region_map map;
    basalt_status rc = read_map(client, name, &map, err);
    *state = map.state;
    basalt_region_map_free(&map);
    return rc;
}

basalt_status basalt_table_exists(basalt_client *client, const char *name, bool *exists, basalt_error *err) {
    basalt_table_state state;
    basalt_status rc = basalt_get_table_state(client, name, &state, err);
    *exists = rc == BASALT_OK;
    return rc == BASALT_NO_SUCH_TABLE ? BASALT_OK : rc;
}

/* A region's name ends with its encoded name and a period, but for hbase:meta's, which is fixed. */
static const char *encoded_name(basalt_arena *arena, basalt_slice name) {
    if (name.size <= ENCODED_NAME_BYTES || name.data[name.size - 1] != '.') return "1588230740";
    return basalt_arena_text(
        arena, basalt_slice_of(name.data + name.size - 1 - ENCODED_NAME_BYTES, ENCODED_NAME_BYTES));
}

static basalt_region_info describe_region(basalt_arena *arena, const basalt_region *region) {
    basalt_region_info info = {
        .name = basalt_answer_bytes(arena, basalt_bytes_of(region->name)),
        .encoded_name = encoded_name(arena, region->name),
        .id = region->id,
        .start_key = basalt_answer_bytes(arena, basalt_bytes_of(region->keys.low)),
        .end_key = basalt_answer_bytes(arena, basalt_bytes_of(region->keys.high)),
        .server.host = "",
    };
    if (region->server != NULL) {
        const char *host = basalt_arena_text(arena, basalt_text(region->server->host));
        info.server = (basalt_server_name){host, region->server->port, region->start_code};
    }
    return info;
}

basalt_status basalt_list_regions(basalt_client *client, const char *name, basalt_region_list **regions,
                                  basalt_error *err) {
    *regions = NULL;
    basalt_region_map map;
    basalt_status rc = read_map(client, name, &map, err);
    if (rc != BASALT_OK) return rc;
    basalt_arena *arena;
    *regions = basalt_answer_new(sizeof **regions, &arena);
    basalt_region_info *infos = basalt_arena_alloc(arena, map.count * sizeof *infos);
    for (size_t i = 0; i < map.count; i++) {
        infos[i] = describe_region(arena, &map.regions[i]);
    }
    **regions = (basalt_region_list){infos, map.count};
    basalt_region_map_free(&map);
    return BASALT_OK;
}

/* Sends `request` to each region in turn, and hands each response to `collect`, which may be NULL. */
static basalt_status ask_each_region(basalt_client *client, const char *name, basalt_unary_request request,
                                     void (*collect)(const void *response, void *context), void *context,
                                     basalt_error *err) {
    basalt_table *table;
    basalt_status rc = basalt_table_open(client, name, &table, err);
    if (rc != BASALT_OK) return rc;
    basalt_region_map map;
    rc = basalt_lookup_now(table, &map, err);
    for (size_t i = 0; rc == BASALT_OK && i < map.count; i++) {
        request.service = BASALT_SERVICE_ADMIN;
        request.row = map.regions[i].keys.low;
        basalt_call *call;
        rc = basalt_unary_run(table, &request, &call, err);
        if (rc == BASALT_OK && collect != NULL) collect(basalt_unary_response(call), context);
        basalt_call_free(call);
    }
    basalt_region_map_free(&map);
    basalt_table_close(table);
    return rc;
}

basalt_status basalt_compact_table(basalt_client *client, const char *name, basalt_slice family, bool major,
                                   basalt_error *err) {
    Pb__RegionSpecifier region;
    Pb__CompactRegionRequest message = PB__COMPACT_REGION_REQUEST__INIT;
    message.region = &region;
    BASALT_SET(&message, major, major);
    if (family.size > 0) BASALT_SET(&message, family, basalt_bytes_of(family));
    basalt_unary_request request = {
        .region = &region,
        .method = "CompactRegion",
        .message = &message.base,
        .response_type = &pb__empty__descriptor,
    };
    return ask_each_region(client, name, request, NULL, NULL, err);
}

/* The states are sets of two bits. */
static void add_compaction_state(const void *response, void *context) {
    const Pb__GetRegionInfoResponse *info = response;
    *(basalt_compaction_state *)context |=
        (unsigned)info->compaction_state & BASALT_COMPACTING_MAJOR_AND_MINOR;
}

basalt_status basalt_get_compaction_state(basalt_client *client, const char *name,
                                          basalt_compaction_state *state, basalt_error *err) {
    *state = BASALT_COMPACTING_NONE;
    Pb__RegionSpecifier region;
    Pb__GetRegionInfoRequest message = PB__GET_REGION_INFO_REQUEST__INIT;
    message.region = &region;
    BASALT_SET(&message, compaction_state, true);
    basalt_unary_request request = {
        .region = &region,
        .method = "GetRegionInfo",
        .message = &message.base,
        .response_type = &pb__get_region_info_response__descriptor,
    };
    return ask_each_region(client, name, request, add_compaction_state, state, err);
}
