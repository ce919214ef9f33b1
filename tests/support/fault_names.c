#include "tests/support/fault_names.h"

#include "common/alloc.h"

static void add(fault_name_list *list, fault_name name) {
    list->items = basalt_grow(list->items, &list->capacity, list->count + 1, sizeof name);
    fault_inode_ref(name.inode);
    list->items[list->count++] = name;
}

static void clear(fault_name_list *list) {
    for (size_t i = 0; i < list->count; i++) {
        fault_inode_unref(list->items[i].inode);
    }
    free(list->items);
    *list = (fault_name_list){0};
}

static fault_name *find(const fault_name_list *list, const char *path) {
    for (size_t i = 0; i < list->count; i++) {
        if (strcmp(list->items[i].path.text, path) == 0) return &list->items[i];
    }
    return NULL;
}

static void drop(fault_name_list *list, const char *path) {
    fault_name *name = find(list, path);
    if (name == NULL) return;
    fault_inode_unref(name->inode);
    *name = list->items[--list->count];
}

static void apply(fault_name_list *list, const fault_name *change) {
    drop(list, change->old_path.text);
    drop(list, change->path.text);
    if (change->path.text[0] != '\0') add(list, *change);
}

void fault_names_free(fault_names *names) {
    clear(&names->seen);
    clear(&names->synced);
    clear(&names->unsynced);
}

const fault_name *fault_names_find(const fault_names *names, const char *path) {
    return find(&names->seen, path);
}

fs_path fault_names_directory_of(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash == NULL ? fs_path_of(".") : fs_path_of("%.*s", (int)(slash - path), path);
}

void fault_names_change(fault_names *names, const char *old_path, const char *path, fault_inode *inode) {
    fault_name change = {fs_path_of("%s", path), fs_path_of("%s", old_path), inode};
    add(&names->unsynced, change);
    apply(&names->seen, &change);
}

void fault_names_sync(fault_names *names, const char *directory) {
    fault_name_list elsewhere = {0};
    for (size_t i = 0; i < names->unsynced.count; i++) {
        const fault_name *change = &names->unsynced.items[i];
        const char *path = change->path.text[0] != '\0' ? change->path.text : change->old_path.text;
        if (strcmp(fault_names_directory_of(path).text, directory) == 0) {
            apply(&names->synced, change);
        } else {
            add(&elsewhere, *change);
        }
    }
    clear(&names->unsynced);
    names->unsynced = elsewhere;
}

static fault_name_list copy_list(const fault_name_list *list) {
    fault_name_list copy = {0};
    for (size_t i = 0; i < list->count; i++) {
        fault_name name = list->items[i];
        if (name.inode != NULL && name.inode->twin == NULL) name.inode->twin = fault_inode_copy(name.inode);
        if (name.inode != NULL) name.inode = name.inode->twin;
        add(&copy, name);
    }
    return copy;
}

static void forget_twins(const fault_name_list *list) {
    for (size_t i = 0; i < list->count; i++) {
        fault_inode *inode = list->items[i].inode;
        if (inode == NULL) continue;
        fault_inode_unref(inode->twin);
        inode->twin = NULL;
    }
}

fault_names fault_names_copy(const fault_names *names) {
    fault_names copy = {copy_list(&names->seen), copy_list(&names->synced), copy_list(&names->unsynced)};
    forget_twins(&names->seen);
    forget_twins(&names->synced);
    forget_twins(&names->unsynced);
    return copy;
}

void fault_names_cut_power(fault_names *names, seeded *dice, unsigned kept_percent) {
    for (size_t i = 0; i < names->unsynced.count; i++) {
        if (seeded_chance(dice, kept_percent)) apply(&names->synced, &names->unsynced.items[i]);
    }
    fault_names left = {0};
    for (size_t i = 0; i < names->synced.count; i++) {
        const fault_name *name = &names->synced.items[i];
        fs_path directory = fault_names_directory_of(name->path.text);
        if (strcmp(directory.text, ".") != 0 && find(&names->synced, directory.text) == NULL) continue;
        if (name->inode != NULL) fault_inode_cut_power(name->inode, dice, kept_percent);
        add(&left.seen, *name);
        add(&left.synced, *name);
    }
    fault_names_free(names);
    *names = left;
}
