/* index_build.h: a new index is filled in the background, while writes go on and add their own entries. */
#ifndef BASALT_SERVER_REGION_INDEX_BUILD_H
#define BASALT_SERVER_REGION_INDEX_BUILD_H

#include "server/region/region.h"

/* Whether, with the writes up to `sequence`, the region has an entry for every stored version. */
bool region_has_index(region *r, uint32_t index_id, uint64_t sequence);

#endif
