#include "server/catalog/paging_attributes.h"

#include <ctype.h>

#include "common/escape.h"
#include "common/filter_language.h"
#include "server/catalog/index_declaration.h"
#include "server/filter/countable.h"
#include "server/filter/filter.h"
#include "server/region/index_build.h"
#include "server/runtime/words.h"

#define COUNT_PREFIX "COUNT."
#define INDEX_PREFIX "INDEX."
#define STATE_PREFIX "INDEX_STATE."

static bool has_prefix(const attribute *given, const char *prefix) {
    return basalt_slice_starts_with(given->key, basalt_slice_of_text(prefix));
}

static basalt_status read_name(const attribute *given, const char *prefix, basalt_slice *name,
                               basalt_error *err) {
    *name = basalt_slice_skip(given->key, strlen(prefix));
    bool is_sound = name->size >= 1 && name->size <= PAGING_NAME_MAX_BYTES;
    for (size_t i = 0; i < name->size && is_sound; i++) {
        uint8_t c = name->data[i];
        is_sound = isalnum(c) || c == '_' || c == '-' || c == '.';
    }
    if (is_sound) return BASALT_OK;
    return basalt_fail(err, BASALT_INVALID, "the name must be 1 to %d letters, digits, \"_\", \"-\" or \".\"",
                       PAGING_NAME_MAX_BYTES);
}

static bool table_has_column(const void *table, basalt_slice family, basalt_slice qualifier) {
    (void)qualifier;
    return table_descriptor_find_family(table, family) != NULL;
}

static basalt_status check_filter(const table_descriptor *table, basalt_slice text, basalt_arena *arena,
                                  basalt_error *err) {
    const basalt_filter_node *tree;
    filter *trial;
    basalt_status rc = basalt_filter_parse(text, arena, &tree, err);
    if (rc == BASALT_OK) rc = filter_check_countable(tree, table_has_column, table, err);
    if (rc == BASALT_OK) rc = filter_open(tree, false, &trial, err);
    if (rc == BASALT_OK) filter_close(trial);
    return rc;
}

basalt_status paging_attributes_check_counts(const table_descriptor *table, const table_schema *draft,
                                             basalt_arena *arena, basalt_error *err) {
    for (size_t i = 0; i < draft->kept_count_count; i++) {
        const kept_count *count = &draft->kept_counts[i];
        if (count->filter_text.size == 0) continue;
        if (check_filter(table, count->filter_text, arena, err) == BASALT_OK) continue;
        return basalt_wrap(err, "attribute \"" COUNT_PREFIX "%s\"", basalt_show(count->name).text);
    }
    return BASALT_OK;
}

static basalt_status parse_count(const attribute *given, kept_count *out, basalt_error *err) {
    basalt_slice rest = given->value;
    bool is_blank = words_take(&rest).size == 0;
    out->filter_text = is_blank ? (basalt_slice){0} : given->value;
    return read_name(given, COUNT_PREFIX, &out->name, err);
}

static basalt_status parse_index(const table_descriptor *table, const attribute *given, basalt_arena *arena,
                                 index_schema *out, basalt_error *err) {
    basalt_status rc = index_declaration_parse(given->value, arena, out, err);
    if (rc == BASALT_OK) rc = read_name(given, INDEX_PREFIX, &out->name, err);
    if (rc != BASALT_OK || table_has_column(table, out->family, out->qualifier)) return rc;
    return basalt_fail(err, BASALT_INVALID, "the index needs family \"%s\", which the table would not have",
                       basalt_show(out->family).text);
}

static basalt_status check_room(size_t count, size_t limit, const char *what, basalt_error *err) {
    if (count < limit) return BASALT_OK;
    return basalt_fail(err, BASALT_TOO_LARGE, "a table is limited to %zu %s", limit, what);
}

basalt_status paging_attributes_parse(const table_descriptor *table, basalt_arena *arena, table_schema *draft,
                                      basalt_error *err) {
    kept_count *counts = basalt_arena_zeroed(arena, TABLE_MAX_KEPT_COUNTS, sizeof *counts);
    index_schema *indexes = basalt_arena_zeroed(arena, TABLE_MAX_INDEXES, sizeof *indexes);
    draft->kept_counts = counts;
    draft->indexes = indexes;
    for (size_t i = 0; i < table->attributes.count; i++) {
        const attribute *given = &table->attributes.items[i];
        basalt_status rc = BASALT_OK;
        if (has_prefix(given, COUNT_PREFIX)) {
            rc = check_room(draft->kept_count_count, TABLE_MAX_KEPT_COUNTS, "kept counts", err);
            if (rc == BASALT_OK) rc = parse_count(given, &counts[draft->kept_count_count++], err);
        } else if (has_prefix(given, INDEX_PREFIX)) {
            rc = check_room(draft->index_count, TABLE_MAX_INDEXES, "indexes", err);
            if (rc == BASALT_OK) rc = parse_index(table, given, arena, &indexes[draft->index_count++], err);
        }
        if (rc != BASALT_OK) return basalt_wrap(err, "attribute \"%s\"", basalt_show(given->key).text);
    }
    return BASALT_OK;
}

static uint32_t indexed_family_id(const table_schema *schema, const index_schema *index) {
    for (size_t i = 0; i < schema->family_count; i++) {
        if (basalt_slice_equal(schema->families[i].name, index->family)) return schema->families[i].id;
    }
    return 0;
}

uint32_t paging_attributes_find_index(const table_schema *old, const table_schema *schema,
                                      const index_schema *index) {
    if (old == NULL || old->salt_bytes != schema->salt_bytes) return 0;
    if (indexed_family_id(old, index) != indexed_family_id(schema, index)) return 0;
    for (size_t i = 0; i < old->index_count; i++) {
        const index_schema *known = &old->indexes[i];
        if (basalt_slice_equal(known->name, index->name) && index_declarations_agree(known, index)) {
            return known->id;
        }
    }
    return 0;
}

attribute_list paging_attributes_accept(basalt_arena *arena, attribute_list given) {
    attribute *items = basalt_arena_zeroed(arena, given.count, sizeof *items);
    size_t count = 0;
    for (size_t i = 0; i < given.count; i++) {
        attribute item = given.items[i];
        /* Java drops an empty value from a descriptor that it has read, so its next alter would lose it. */
        if (has_prefix(&item, COUNT_PREFIX) && item.value.size == 0) item.value = basalt_slice_of_text(" ");
        if (!has_prefix(&item, STATE_PREFIX)) items[count++] = item;
    }
    return (attribute_list){items, count};
}

static bool is_ready(const catalog_table *table, const index_schema *index, uint64_t read_point) {
    for (size_t i = 0; i < table->region_count; i++) {
        if (!region_has_index(table->regions[i], index->id, read_point)) return false;
    }
    return true;
}

attribute_list paging_attributes_show(basalt_arena *arena, const catalog_table *table, uint64_t read_point) {
    const table_schema *schema = table->schema;
    attribute *states = basalt_arena_zeroed(arena, schema->index_count, sizeof *states);
    for (size_t i = 0; i < schema->index_count; i++) {
        const index_schema *index = &schema->indexes[i];
        const char *key =
            basalt_arena_format(arena, STATE_PREFIX "%s", basalt_arena_text(arena, index->name));
        states[i].key = basalt_slice_of_text(key);
        states[i].value = basalt_slice_of_text(is_ready(table, index, read_point) ? "ready" : "building");
    }
    return attribute_list_join(arena, table->descriptor.attributes,
                               (attribute_list){states, schema->index_count});
}
