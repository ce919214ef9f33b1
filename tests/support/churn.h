/* churn.h: a table that changes at random in every way that could move a page.
 *
 * Its families are f and g, and sometimes h. A key is like "g1#042", after a byte of salt if it has any. The
 * index "i", when there is one, is on f:v. */
#ifndef BASALT_TESTS_SUPPORT_CHURN_H
#define BASALT_TESTS_SUPPORT_CHURN_H

#include "tests/support/paging_fixture.h"
#include "tests/support/seeded.h"

#define CHURN_WIDE_ROW "g1#wide"
#define CHURN_KEPT_FILTER "SingleColumnValueFilter('f', 'a', =, 'binary:1', true, true)"

#define seeded_pick(dice, array) ((array)[seeded_below((dice), BASALT_COUNT_OF(array))])

typedef struct {
    bool is_salted;
    bool is_indexed;
    bool keeps_counts;
} churn_plan;

typedef struct {
    paging_fixture f;
    seeded *dice;
    churn_plan plan;
    const char *families;
    index_type type;
    bool descending;
    const char *grouping;   /* The part of the index's declaration that says so, or "". */
    unsigned order_changes; /* Counts the changes after which old tokens mean nothing. */
    const char *last_event;
    basalt_arena arena; /* Reset by each step. */
} churn;

/* Creates the table, and fills it with several census segments for each region. */
void churn_open(churn *c, seeded *dice, churn_plan plan);
void churn_close(churn *c);

/* Some writes and perhaps a larger event. All of it is visible on return, and the index is ready. */
void churn_step(churn *c);

/* These may or may not be stored. */
basalt_slice churn_unsalted_key(churn *c, basalt_arena *arena);
basalt_slice churn_key(churn *c, basalt_arena *arena);
basalt_slice churn_wide_qualifier(churn *c, basalt_arena *arena);

#endif
