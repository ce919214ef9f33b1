/* filter_wire.h: filter trees as the bytes of HBase's Filter and Comparator messages, and back. */
#ifndef BASALT_COMMON_FILTER_WIRE_H
#define BASALT_COMMON_FILTER_WIRE_H

#include "common/buffer.h"
#include "common/filter_tree.h"

/* The result lives in `arena` and keeps no pointer into `message`. Time and memory are linear in its size.
 * Fails with BASALT_UNSUPPORTED for an unknown class, BASALT_TOO_LARGE past a limit in filter_tree.h, and
 * BASALT_INVALID for damaged bytes or a bad argument. */
basalt_status basalt_filter_decode(basalt_slice message, basalt_arena *arena, const basalt_filter_node **out,
                                   basalt_error *err);
basalt_status basalt_comparator_decode(basalt_slice message, basalt_arena *arena, basalt_comparator *out,
                                       basalt_error *err);

/* These append the message to `out`. Equal trees give equal bytes, so the bytes can stand for the tree. */
void basalt_filter_encode(const basalt_filter_node *tree, basalt_buffer *out);
void basalt_comparator_encode(const basalt_comparator *comparator, basalt_buffer *out);

#endif
