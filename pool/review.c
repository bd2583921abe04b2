#include "pool/review.h"

#include <stdlib.h>
#include <utlist.h>

/* A cache is futile if it misses more than this many bytes for each that it serves. */
enum { MISSES_PER_HIT = 4 };

/* A cache may add this part of the program's peak to its memory before the first verdict. */
enum { TRIAL_SHARE = 4 };

struct ghosts {
    size_t bytes;
    struct ghost {
        size_t size; /* of the last */
        size_t count;
    } classes[SIZE_CLASS_COUNT];
};

void review_forget(struct review *review)
{
    free(review->ghosts);
    review->ghosts = NULL;
}

void review_remember(struct review *review, const struct segment *segment)
{
    /* The cache would not have kept more than this either. */
    if (review->ghosts && review->ghosts->bytes > budget_bound(segment->pool->budget))
        review_forget(review);
    review->ghosts = review->ghosts ?: calloc(1, sizeof *review->ghosts);
    if (!review->ghosts)
        return;
    struct ghost *ghost = &review->ghosts->classes[size_class_of(segment->size)];
    *ghost = (struct ghost){segment->size, ghost->count + 1};
    review->ghosts->bytes += segment->size;
}

RARE void review_expire(struct review *review, struct segment *segment)
{
    review_remember(review, segment);
    pool_expire(segment);
}

/* As in the cache, a segment serves one request of at least half its size. */
static bool take_ghost(struct ghosts *ghosts, size_t size)
{
    unsigned last = MIN(size_class_of(2 * size), SIZE_CLASS_COUNT - 1);
    for (unsigned class = size_class_of(size); ghosts && class <= last; class ++) {
        struct ghost *ghost = &ghosts->classes[class];
        if (ghost->count > 0 && ghost->size >= size) {
            ghost->count--;
            ghosts->bytes = size_less(ghosts->bytes, ghost->size);
            return true;
        }
    }
    return false;
}

/* A segment must be reused between two verdicts to outlast the second. */
static void expire_unused(struct review *review, struct pool *pool)
{
    struct segment *segment = NULL;
    struct segment *next = NULL;
    DL_FOREACH_SAFE (pool->idle, segment, next) {
        if (!segment->was_reused && segment->idle_since != STALE)
            review_expire(review, segment);
        segment->was_reused = false;
    }
}

static void judge(struct review *review, struct pool *pool)
{
    review->is_futile = pool->reused < review->missed / MISSES_PER_HIT;
    review->was_ever_futile |= review->is_futile;
    review->missed = review->most_freed = pool->reused = 0;
    if (review->is_futile)
        expire_unused(review, pool);
    else
        review_forget(review);
}

bool review_miss(struct review *review, struct pool *pool, size_t size)
{
    const struct budget *budget = pool->budget;
    bool has_returned = take_ghost(review->ghosts, size);
    pool->reused += has_returned ? size : 0;
    /* Memory beyond the program's peak is new to it, and no cache could have had it. */
    size_t freed = size_less(budget->peak_used, budget->used - budget->slack);
    review->missed += MIN(size, freed);
    /* A program that alternates between two sets of sizes misses a whole set before it can hit. */
    review->most_freed = MAX(review->most_freed, freed);
    if (review->missed > review->most_freed + budget->peak_used / TRIAL_SHARE + BUDGET_FLOOR)
        judge(review, pool);
    return has_returned;
}
