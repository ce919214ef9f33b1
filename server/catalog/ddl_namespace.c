/* The changes of ddl.h that concern namespaces. */
#include "server/catalog/ddl.h"

#include "common/escape.h"
#include "server/catalog/attributes.h"
#include "server/catalog/change.h"

/* Either of the two may be NULL. */
static basalt_status replace(catalog_change *change, const namespace_descriptor *old,
                             const namespace_descriptor *given, basalt_error *err) {
    const catalog_state *before = change->before;
    namespace_descriptor *spaces =
        basalt_arena_zeroed(&change->arena, before->namespace_count + 1, sizeof *spaces);
    catalog_state draft = catalog_change_draft(change);
    draft.namespaces = spaces;
    draft.namespace_count = 0;
    for (size_t i = 0; i < before->namespace_count; i++) {
        if (&before->namespaces[i] != old) spaces[draft.namespace_count++] = before->namespaces[i];
    }
    if (given != NULL) {
        spaces[draft.namespace_count] = namespace_descriptor_copy(&change->arena, given);
        basalt_status rc = attributes_check_namespace(&spaces[draft.namespace_count++], err);
        if (rc != BASALT_OK) return rc;
    }
    return catalog_change_commit(change, &draft, err);
}

static basalt_status check_new_name(const catalog_state *state, basalt_slice name, basalt_error *err) {
    const namespace_descriptor *old;
    if (catalog_state_find_namespace(state, name, &old, NULL) == BASALT_OK) {
        return basalt_fail(err, BASALT_NAMESPACE_EXISTS, "namespace \"%s\" already exists",
                           basalt_show(name).text);
    }
    if (state->namespace_count >= CATALOG_MAX_NAMESPACES) {
        return basalt_fail(err, BASALT_TOO_LARGE, "the limit of %d namespaces is reached",
                           CATALOG_MAX_NAMESPACES);
    }
    return namespace_name_check(name, err);
}

basalt_status ddl_create_namespace(catalog *c, const namespace_descriptor *space, basalt_error *err) {
    catalog_change change = catalog_change_begin(c);
    basalt_status rc = check_new_name(change.before, space->name, err);
    if (rc == BASALT_OK) rc = replace(&change, NULL, space, err);
    return catalog_change_end(&change, rc);
}

basalt_status ddl_modify_namespace(catalog *c, const namespace_descriptor *space, basalt_error *err) {
    catalog_change change = catalog_change_begin(c);
    const namespace_descriptor *old;
    basalt_status rc = catalog_state_find_namespace(change.before, space->name, &old, err);
    if (rc == BASALT_OK) rc = replace(&change, old, space, err);
    return catalog_change_end(&change, rc);
}

static basalt_status check_deletable(const catalog_state *state, basalt_slice name, basalt_error *err) {
    if (basalt_slice_is(name, DEFAULT_NAMESPACE) || basalt_slice_is(name, SYSTEM_NAMESPACE)) {
        return basalt_fail(err, BASALT_INVALID, "cannot delete namespace \"%s\": it is reserved",
                           basalt_show(name).text);
    }
    for (size_t i = 0; i < state->table_count; i++) {
        if (!basalt_slice_equal(state->tables[i]->descriptor.name.space, name)) continue;
        return basalt_fail(err, BASALT_INVALID, "cannot delete namespace \"%s\": it still holds table \"%s\"",
                           basalt_show(name).text, state->tables[i]->name);
    }
    return BASALT_OK;
}

basalt_status ddl_delete_namespace(catalog *c, basalt_slice name, basalt_error *err) {
    catalog_change change = catalog_change_begin(c);
    const namespace_descriptor *old;
    basalt_status rc = catalog_state_find_namespace(change.before, name, &old, err);
    if (rc == BASALT_OK) rc = check_deletable(change.before, name, err);
    if (rc == BASALT_OK) rc = replace(&change, old, NULL, err);
    return catalog_change_end(&change, rc);
}
