#include "server/region/schema.h"

#include "common/alloc.h"
#include "common/escape.h"

static int compare_names(const void *a, const void *b) {
    return basalt_slice_compare(((const family_schema *)a)->name, ((const family_schema *)b)->name);
}

static void *copy_array(basalt_arena *arena, const void *items, size_t count, size_t item_size) {
    uint8_t *copy = basalt_arena_alloc(arena, count * item_size);
    basalt_store_slice(copy, basalt_slice_of(items, count * item_size));
    return copy;
}

static void own(basalt_arena *arena, basalt_slice *bytes) {
    *bytes = basalt_arena_copy(arena, *bytes);
}

table_schema *table_schema_new(const table_schema *draft) {
    table_schema *schema = basalt_alloc(sizeof *schema);
    *schema = *draft;
    atomic_init(&schema->references, 1);
    basalt_arena *arena = &schema->arena;
    *arena = (basalt_arena){0};
    schema->table_name = basalt_arena_text(arena, basalt_slice_of_text(draft->table_name));

    family_schema *families = copy_array(arena, draft->families, draft->family_count, sizeof *families);
    for (size_t i = 0; i < draft->family_count; i++) {
        own(arena, &families[i].name);
    }
    qsort(families, draft->family_count, sizeof *families, compare_names);
    schema->families = families;

    index_schema *indexes = copy_array(arena, draft->indexes, draft->index_count, sizeof *indexes);
    for (size_t i = 0; i < draft->index_count; i++) {
        own(arena, &indexes[i].name);
        own(arena, &indexes[i].family);
        own(arena, &indexes[i].qualifier);
        own(arena, &indexes[i].within);
    }
    schema->indexes = indexes;

    kept_count *counts = copy_array(arena, draft->kept_counts, draft->kept_count_count, sizeof *counts);
    for (size_t i = 0; i < draft->kept_count_count; i++) {
        own(arena, &counts[i].name);
        own(arena, &counts[i].filter_text);
    }
    schema->kept_counts = counts;
    return schema;
}

table_schema *table_schema_ref(table_schema *schema) {
    schema->references++;
    return schema;
}

void table_schema_unref(table_schema *schema) {
    if (schema == NULL || --schema->references > 0) return;
    basalt_arena_free(&schema->arena);
    free(schema);
}

basalt_status table_schema_find_family(const table_schema *schema, basalt_slice name, size_t *index,
                                       basalt_error *err) {
    family_schema key = {.name = name};
    const family_schema *found =
        bsearch(&key, schema->families, schema->family_count, sizeof key, compare_names);
    if (found == NULL) {
        return basalt_fail(err, BASALT_NO_SUCH_FAMILY, "column family \"%s\" does not exist in table \"%s\"",
                           basalt_show(name).text, schema->table_name);
    }
    *index = (size_t)(found - schema->families);
    return BASALT_OK;
}

bool table_schema_find_store(const table_schema *schema, uint32_t id, size_t *store) {
    for (size_t i = 0; i < table_schema_store_count(schema); i++) {
        if (table_schema_store_id(schema, i) != id) continue;
        *store = i;
        return true;
    }
    return false;
}
