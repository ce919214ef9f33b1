/* schema.h: the settings of a table that change how its regions behave. Immutable, and shared among them. */
#ifndef BASALT_SERVER_REGION_SCHEMA_H
#define BASALT_SERVER_REGION_SCHEMA_H

#include <stdatomic.h>

#include "common/arena.h"

#define FAMILY_TTL_FOREVER INT64_MAX

typedef enum {
    KEEP_DELETED_FALSE,
    KEEP_DELETED_TRUE,
    KEEP_DELETED_TTL,
} keep_deleted;

typedef struct {
    uint32_t id; /* Above 0, and never used again in this table. */
    basalt_slice name;
    uint32_t max_versions;
    uint32_t min_versions;
    int64_t ttl_ms;
    keep_deleted keep_deleted;
    bool new_version_behavior;
} family_schema;

typedef enum {
    INDEX_BYTES,
    INDEX_INT32,
    INDEX_INT64,
    INDEX_FLOAT64,
    INDEX_DECIMAL,
} index_type;

/* A secondary index. Its entries are a hidden family of each region: see index_entry.h. */
typedef struct {
    uint32_t id; /* Of that family. A changed declaration gets a new one. */
    basalt_slice name;
    basalt_slice family;
    basalt_slice qualifier;
    index_type type;
    bool descending;
    basalt_slice within;   /* The delimiter that ends a key's group, or empty. */
    uint32_t within_bytes; /* Or the group's fixed length, or 0. */
} index_schema;

/* A row count that is kept ready. */
typedef struct {
    basalt_slice name;
    basalt_slice filter_text; /* Empty for no filter. */
} kept_count;

typedef struct {
    const char *table_name;        /* For messages. */
    const family_schema *families; /* In order of name. */
    size_t family_count;
    basalt_durability durability; /* For writes that name none. BASALT_DURABILITY_DEFAULT syncs. */
    bool read_only;
    bool compaction_disabled;
    uint64_t flush_bytes;    /* 0 leaves it to the server's setting. */
    uint64_t max_cell_bytes; /* Likewise. */
    uint32_t salt_bytes;
    const index_schema *indexes;
    size_t index_count;
    const kept_count *kept_counts;
    size_t kept_count_count;

    atomic_size_t references;
    basalt_arena arena;
} table_schema;

/* A deep copy of `draft`, with its families sorted, and one reference. */
table_schema *table_schema_new(const table_schema *draft);
table_schema *table_schema_ref(table_schema *schema);
void table_schema_unref(table_schema *schema);

/* Finds a family's place in `families`. BASALT_NO_SUCH_FAMILY if there is none. */
basalt_status table_schema_find_family(const table_schema *schema, basalt_slice name, size_t *index,
                                       basalt_error *err);

/* A region has a store for each family and then one for each index. */
static inline size_t table_schema_store_count(const table_schema *schema) {
    return schema->family_count + schema->index_count;
}

static inline uint32_t table_schema_store_id(const table_schema *schema, size_t store) {
    return store < schema->family_count ? schema->families[store].id
                                        : schema->indexes[store - schema->family_count].id;
}

/* False if the schema has no store with this id. */
bool table_schema_find_store(const table_schema *schema, uint32_t id, size_t *store);

#endif
