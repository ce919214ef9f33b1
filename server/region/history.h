/* history.h: NEW_VERSION_BEHAVIOR, under which a column is what its writes leave when played in the order
 * made. A part of the rules; only rules.c uses it. */
#ifndef BASALT_SERVER_REGION_HISTORY_H
#define BASALT_SERVER_REGION_HISTORY_H

#include "server/region/rules.h"

/* With the merge at the start of a column, lists its surviving puts in `history`, newest first, or sets
 * `keeps_history` if cleanup must keep it all. Leaves the merge at that column's start. */
void history_replay_column(rules *r);

#endif
