/*
 * What a program has shown that it asks for again. Beyond BUDGET_FLOOR, that is all that a cache
 * may keep. A segment for which the cache had no place leaves a ghost, as in ARC: a miss that the
 * ghost would have served earns the cache that place, and a segment that ages gives one up.
 */
#pragma once

#include "pool/pool.h"

/* A pool's. Zero it. */
struct demand {
    struct ghosts *ghosts; /* NULL until the cache first has no place for a segment */
    size_t loose_bytes;    /* in place of ghosts, where any freed byte can serve any request */
    uint64_t loose_time;
};

/* After the driver has taken a segment of `size` bytes for which the cache had no place. */
void demand_remember(struct demand *demand, struct budget *budget, size_t size);

/* A ghost that would have served a miss. `size` is 0 if there was none. */
struct repeat {
    size_t size;
    uint64_t idle_since; /* on the budget's clock, had the segment been cached */
};

/* Removes the ghost that it finds for a block of `size` bytes. */
struct repeat demand_recall(struct demand *demand, const struct pool *pool, size_t size);

/* Raises the budget's allowance by `size` bytes. False if one of its limits forbids that. */
bool demand_earn(struct budget *budget, size_t size);

/* For cached memory that has aged. */
static inline void demand_forfeit(struct budget *budget, size_t size)
{
    budget->earned = size_less(budget->earned, size);
}

/*
 * For the driver's own pool: it is about to lose `size` freed bytes; it lacks them for a request.
 */
void demand_note_overflow(struct demand *demand, const struct budget *budget, size_t size);
void demand_note_shortfall(struct demand *demand, struct budget *budget, size_t size);

void demand_forget(struct demand *demand);
