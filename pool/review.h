/*
 * Whether a pool's cache pays. When sizes grow or drift, no request fits what was freed before it,
 * and the cache only doubles the program's memory. A cache that has been found futile keeps only
 * the segments that are reused. It remembers the sizes of the others, to notice when they return.
 */
#pragma once

#include "pool/pool.h"

struct review {
    size_t missed; /* bytes since the last verdict, for which the driver alone had freed memory */
    size_t most_freed; /* the furthest that the program has been below its peak in that time */
    bool is_futile;
    bool was_ever_futile;
    struct ghosts *ghosts; /* the sizes that it has turned away, or NULL */
};

/*
 * Counts a miss of `size` bytes, before its segment is added. That may bring a verdict, which can
 * expire segments. Returns whether a segment that was turned away would have served.
 */
bool review_miss(struct review *review, struct pool *pool, size_t size);

static inline bool review_turns_away(const struct review *review, const struct segment *segment)
{
    return review->is_futile && !segment->was_reused;
}

/* For a segment that goes to the driver because of review_turns_away(). */
void review_remember(struct review *review, const struct segment *segment);

/* The same for an idle segment, which is to go at the next trim. */
void review_expire(struct review *review, struct segment *segment);

void review_forget(struct review *review);
