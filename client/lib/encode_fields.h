/* encode_fields.h: the parts that the messages of encode.h have in common. */
#ifndef BASALT_CLIENT_ENCODE_FIELDS_H
#define BASALT_CLIENT_ENCODE_FIELDS_H

#include "client/lib/encode.h"

basalt_status basalt_check_row(basalt_slice row, basalt_error *err);
basalt_status basalt_encode_time_range(basalt_arena *arena, basalt_time_range range, Pb__TimeRange **out,
                                       basalt_error *err);
ProtobufCBinaryData basalt_move_to_arena(basalt_arena *arena, basalt_buffer *buffer);
basalt_status basalt_encode_filter(basalt_arena *arena, basalt_slice text, ProtobufCBinaryData *out,
                                   basalt_error *err);
Pb__NameBytesPair *basalt_new_attribute(basalt_arena *arena, basalt_slice name, basalt_slice value);
Pb__NameBytesPair *basalt_new_flag(basalt_arena *arena, const char *name, bool value);

/* The array has room for two more. */
Pb__NameBytesPair **basalt_encode_attributes(basalt_arena *arena, const basalt_attribute *attributes,
                                             size_t count);

#endif
