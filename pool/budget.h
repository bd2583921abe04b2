/* What all the pools of one memory (a card, or pinned host memory) hold, and may hold. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* What a program may keep cached however little it uses. */
#define BUDGET_FLOOR ((size_t)64 << 20)

struct budget {
    size_t cache_limit;
    size_t slack_limit;
    size_t reserved; /* held because the settings ask for it, and so not waste */
    size_t kept;     /* in segments that are never trimmed, and so outside both bounds */
    size_t kept_cached;

    size_t held;      /* bytes in segments */
    size_t used;      /* bytes in blocks that have an owner */
    size_t withheld;  /* bytes in blocks that have none, but are not cached */
    size_t pending;   /* the part of `withheld` that is waiting for the GPU */
    size_t slack;     /* the part of `used` that the driver would not have spent */
    size_t requested; /* the part of `used` that owners asked for */
    size_t live_blocks;
    size_t peak_held, peak_requested;
    size_t peak_used; /* without the slack: what the driver alone would have held */

    uint64_t clock; /* orders segments by their last use, across pools */
};

static inline size_t budget_cached(const struct budget *budget)
{
    return budget->held - budget->used - budget->withheld;
}

static inline bool budget_has_room(const struct budget *budget, size_t size)
{
    return budget_cached(budget) + size <= budget->cache_limit + budget->kept_cached;
}

/* By how much the cache is above its limit. */
static inline size_t budget_excess(const struct budget *budget)
{
    size_t allowed = budget->cache_limit + budget->kept_cached;
    return budget_cached(budget) > allowed ? budget_cached(budget) - allowed : 0;
}

/* The second bound keeps a small program small on a large card. */
static inline bool budget_exceeded(const struct budget *budget)
{
    return !budget_has_room(budget, 0) ||
           budget->held - budget->withheld >
               2 * budget->peak_used + budget->kept + budget->reserved + BUDGET_FLOOR;
}
