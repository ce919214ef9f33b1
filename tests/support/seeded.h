/* seeded.h: repeatable random numbers. */
#ifndef BASALT_TESTS_SUPPORT_SEEDED_H
#define BASALT_TESTS_SUPPORT_SEEDED_H

#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#include "server/runtime/checksum.h"

typedef struct {
    uint64_t seed;
    uint64_t draws;
} seeded;

/* Starts from $BASALT_SEED, or else from `usual`, and prints which. */
static inline seeded seeded_start(uint64_t usual) {
    const char *given = getenv("BASALT_SEED");
    uint64_t seed = given != NULL ? strtoull(given, NULL, 10) : usual;
    printf("BASALT_SEED=%" PRIu64 "\n", seed);
    return (seeded){.seed = seed};
}

static inline uint64_t seeded_next(seeded *dice) {
    dice->draws++;
    return checksum_of(basalt_slice_of(&dice->draws, sizeof dice->draws), dice->seed);
}

static inline uint64_t seeded_below(seeded *dice, uint64_t bound) {
    BASALT_ASSERT(bound > 0);
    return seeded_next(dice) % bound;
}

static inline bool seeded_chance(seeded *dice, unsigned percent) {
    return seeded_below(dice, 100) < percent;
}

#endif
