/* query.h: what a get or a scan asks for. */
#ifndef BASALT_SERVER_REGION_QUERY_H
#define BASALT_SERVER_REGION_QUERY_H

#include "common/filter_tree.h"
#include "common/key_range.h"

typedef struct {
    int64_t from; /* Included. */
    int64_t to;   /* Excluded, except that INT64_MAX is no bound. */
} time_range;

#define TIME_RANGE_ALL ((time_range){0, INT64_MAX})

typedef struct {
    basalt_slice family;
    const basalt_slice *qualifiers; /* In order and distinct. None selects the whole family. */
    size_t qualifier_count;
} column_selection;

typedef struct {
    basalt_slice family;
    time_range range;
} family_time_range;

typedef struct {
    basalt_key_range rows; /* Of a scan. It may reach outside the region. */
    bool reversed;
    const column_selection *columns; /* At most one for each family, in any order. None selects all. */
    size_t column_count;
    basalt_slice first_qualifier; /* Columns below it are passed over, in every family. */
    time_range time;
    const family_time_range *family_times; /* Each replaces `time` for its family. */
    size_t family_time_count;
    uint32_t max_versions;
    uint32_t family_offset; /* Cells to pass over in each family of each row. */
    uint32_t family_limit;  /* Cells to take after that. */
    const basalt_filter_node *filter;
    bool raw;
    bool with_tags;  /* Cells are encoded with their TTL and tags. */
    bool skip_cache; /* Blocks read from disk are not kept. */
} query;

/* The newest version of every cell. */
static inline query query_all(void) {
    return (query){.time = TIME_RANGE_ALL, .max_versions = 1, .family_limit = UINT32_MAX};
}

#endif
