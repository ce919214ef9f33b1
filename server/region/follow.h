/* follow.h: for readers that keep something in step with a region: its instants, and the rows written between
 * them. */
#ifndef BASALT_SERVER_REGION_FOLLOW_H
#define BASALT_SERVER_REGION_FOLLOW_H

#include "common/buffer.h"
#include "server/region/region.h"
#include "server/region/rules.h"
#include "server/region/view.h"

/* The region as it is now. The caller has a reference to the view. */
basalt_status region_take_instant(region *r, instant *out, basalt_error *err);

/* Counts dead cells that reads stepped over, so that cleanup comes once it would pay. */
void region_count_waste(region *r, const table_schema *schema, wasted_steps wasted);

/* Has writers note their rows from here on, or stop. Starting waits until earlier writes are visible.
 * A region has one follower. */
basalt_status region_follow(region *r, basalt_error *err);
void region_unfollow(region *r);

/* Takes a new instant, and appends the rows written since the last one, each as a varint size and a key.
 * False if there were too many to note, so that any row may have changed. */
bool region_catch_up(region *r, instant *out, basalt_buffer *rows);

/* The number of the region's latest write. */
uint64_t region_last_sequence(const region *r);

bool region_is_serving(const region *r);

/* BASALT_NOT_SERVING unless it is. */
basalt_status region_check_serving(const region *r, basalt_error *err);

/* References to the regions whose tables keep counts, in an array that the caller frees. */
region **engine_regions_keeping_counts(engine *e, size_t *count);

/* Hands over, once, the view that replaying the log left, if the table keeps counts. Otherwise NULL. */
view *region_take_recovered_view(region *r);

#endif
