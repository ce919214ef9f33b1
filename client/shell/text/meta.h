/* meta.h: regions as text, and the binary values of hbase:meta that describe them. */
#ifndef BASALT_SHELL_META_H
#define BASALT_SHELL_META_H

#include "common/buffer.h"

/* Appends {ENCODED => ..., NAME => '...', STARTKEY => '...', ENDKEY => '...'}. */
void shell_format_region(basalt_buffer *out, basalt_slice name, basalt_slice start_key, basalt_slice end_key);

/* For a cell of hbase:meta. Returns false, having appended nothing, if its value has no form of its own. */
bool shell_format_meta_value(basalt_buffer *out, const basalt_cell *cell);

#endif
