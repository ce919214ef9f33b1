/* second_look.h: takes back cells that an OR kept only for a member which went on to reject their row.
 *
 * SingleColumnValueFilter keeps every cell until it meets its column. Alone it then drops the whole row, but
 * under an OR another member may save the row, and with it cells that neither wanted. So we note which
 * members kept each cell, and look again when the row is over. */
#ifndef BASALT_SERVER_FILTER_SECOND_LOOK_H
#define BASALT_SERVER_FILTER_SECOND_LOOK_H

#include "server/filter/node.h"

typedef struct {
    filter_node *nodes; /* All of the filter's, the root first. */
    size_t node_count;
    basalt_buffer notes;
    size_t read_bytes;
} second_look;

/* For each cell that the root keeps, straight after it is judged. */
void second_look_note(second_look *look, const basalt_cell *cell);

/* For some of the noted cells, in the same order, once the whole row has been judged. */
bool second_look_keeps(second_look *look, const basalt_cell *cell);

static inline void second_look_reset(second_look *look) {
    look->notes.size = 0;
    look->read_bytes = 0;
}

void second_look_free(second_look *look);

#endif
