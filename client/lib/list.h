/* list.h: circular lists whose links lie inside their members. A list is a link that belongs to no member. */
#ifndef BASALT_CLIENT_LIST_H
#define BASALT_CLIENT_LIST_H

#include <stdbool.h>
#include <stddef.h>

#define BASALT_CONTAINER_OF(pointer, type, field) ((type *)((char *)(pointer)-offsetof(type, field)))

typedef struct basalt_link {
    struct basalt_link *next;
    struct basalt_link *previous;
} basalt_link;

static inline void basalt_link_init(basalt_link *link) {
    link->next = link;
    link->previous = link;
}

/* Of a list: that it is empty. Of a member: that it is in no list. */
static inline bool basalt_link_is_alone(const basalt_link *link) {
    return link->next == link;
}

static inline void basalt_link_append(basalt_link *list, basalt_link *link) {
    link->next = list;
    link->previous = list->previous;
    list->previous->next = link;
    list->previous = link;
}

/* Does nothing to a link that is in no list. */
static inline void basalt_link_remove(basalt_link *link) {
    link->previous->next = link->next;
    link->next->previous = link->previous;
    basalt_link_init(link);
}

#endif
