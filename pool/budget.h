/* What all the pools of one memory (a card, or pinned host memory) hold, and may hold. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/param.h>

/* What a program may keep cached however little it uses. */
#define BUDGET_FLOOR ((size_t)64 << 20)

struct budget {
    size_t cache_limit;
    size_t slack_limit;    /* for a process that has the card to itself */
    size_t card;           /* the size of the GPU's memory; 0 for the host's */
    unsigned watched_fits; /* so many more loose fits of a large block are refused */
    size_t reserved;       /* held because the settings ask for it, and so not waste */
    size_t kept;           /* in segments that are never trimmed, and so outside both bounds */
    size_t kept_cached;

    /* See demand.h. */
    bool must_earn, cannot_earn;
    size_t earned;
    uint64_t lifetime; /* of a cached segment, in nanoseconds; 0 if time does not count */

    bool tracks_available;  /* the cache takes at most half of what would be free without it */
    size_t available_bytes; /* what the pools could hold before memory ran out, as last measured */
    struct budget *partner; /* the next in a ring of those that share this memory, or NULL */
    size_t joint_limit;     /* for their caches together */
    bool is_reclaimable;    /* other processes may ask for the cache */
    bool returns_at_once;   /* releasing it waits for no kernel */

    size_t held;            /* bytes in segments, and the next */
    size_t in_drivers_pool; /* bytes that the driver caches on gpupool's behalf */
    size_t retained;        /* what the driver's pool keeps in all, whether in use or not */
    size_t idle;            /* bytes in segments that have no busy block */
    size_t used;            /* bytes in blocks that have an owner */
    size_t withheld;        /* bytes in blocks that have none, but are not cached */
    size_t pending;         /* the part of `withheld` that is waiting for the GPU */
    size_t slack;           /* the part of `used` that the driver would not have spent */
    size_t requested;       /* the part of `used` that owners asked for */
    size_t live_blocks;
    size_t peak_held, peak_requested;
    size_t peak_used; /* without the slack: what the driver alone would have held */

    /* The driver's view, in which small segments share pages: see pages.h. */
    size_t page_bytes;         /* in the pages that the segments are on */
    size_t live_page_bytes;    /* the part of that with a live block on it */
    size_t leaving_page_bytes; /* no longer in `page_bytes`, and not yet free */
    bool shares_pages;         /* false where the addresses are made up */

    uint64_t clock; /* orders segments by their last use, across pools */
};

#define FOR_EACH_PARTNER(of, name) \
    for (struct budget * (name) = (of)->partner; (name) && (name) != (of); (name) = (name)->partner)

static inline size_t budget_cached(const struct budget *budget)
{
    return budget->held - budget->used - budget->withheld;
}

/* What emptying the cache would give back to the driver. */
static inline size_t budget_returnable(const struct budget *budget)
{
    return budget->page_bytes - budget->live_page_bytes;
}

static inline bool budget_has_cache(const struct budget *budget)
{
    return budget->held > budget->used || budget->leaving_page_bytes > 0;
}

/* Whether anything could go back to the driver, now or once the GPU has caught up. */
static inline bool budget_has_idle(const struct budget *budget)
{
    return budget->idle > 0 || budget->in_drivers_pool > 0 || budget->pending > 0;
}

static inline size_t size_less(size_t whole, size_t part)
{
    return whole > part ? whole - part : 0;
}

/* What the other budgets in the same memory hold and cache. */
struct partners {
    size_t held, cached, kept_cached;
};

__attribute__((always_inline)) static inline struct partners
budget_partners(const struct budget *budget)
{
    struct partners sum = {0};
    FOR_EACH_PARTNER (budget, partner) {
        sum.held += partner->held;
        sum.cached += budget_cached(partner);
        sum.kept_cached += partner->kept_cached;
    }
    return sum;
}

static inline size_t budget_held_jointly(const struct budget *budget)
{
    return budget->held + budget_partners(budget).held;
}

/*
 * The processes on a card divide the slack that one would be allowed, without having to know of
 * each other. With its plain share of what is in use, each new process would still add to the sum
 * unboundedly.
 */
static inline size_t budget_slack_limit(const struct budget *budget)
{
    enum { LEAST_PART = 20, CONTEXT_PART = 50 }; /* a part of the card is the process's context */
    size_t own = budget_held_jointly(budget) + 1;
    size_t others = size_less(budget->card - budget->card / CONTEXT_PART, budget->available_bytes);
    double share = (double)own / (double)(own + others);
    return MAX((size_t)((double)budget->slack_limit * share * share),
               budget->slack_limit / LEAST_PART);
}

/* Whether the caches take at most half of what would be free without them and `taken` bytes. */
static inline bool budget_leaves_half_free(const struct budget *budget, struct partners others,
                                           size_t taken)
{
    return budget->held + budget_cached(budget) + others.held + others.cached + taken <=
           budget->available_bytes;
}

/* The cache's own limit, or what the partners leave of the joint one. */
static inline size_t budget_limit(const struct budget *budget, struct partners others)
{
    size_t left = size_less(budget->joint_limit + others.kept_cached, others.cached);
    return MIN(budget->cache_limit, budget->partner ? left : SIZE_MAX) + budget->kept_cached;
}

/* Whether the cache can take a live block of that size. */
static inline bool budget_can_cache(const struct budget *budget, size_t size)
{
    struct partners others = budget_partners(budget);
    return budget_cached(budget) + size <= budget_limit(budget, others) &&
           (!budget->tracks_available || budget_leaves_half_free(budget, others, size));
}

/* The largest cache for which budget_can_cache() would hold. */
static inline size_t budget_most_cached(const struct budget *budget)
{
    struct partners others = budget_partners(budget);
    size_t spare = size_less(budget->available_bytes, budget->used + others.held + others.cached);
    size_t limit = budget_limit(budget, others);
    return MIN(limit, budget->tracks_available ? spare / 2 : SIZE_MAX);
}

static inline size_t budget_earned_limit(const struct budget *budget)
{
    return budget->must_earn ? BUDGET_FLOOR + budget->earned + budget->reserved : SIZE_MAX;
}

/*
 * What the earned limit applies to, after a free of `size` bytes that leaves `pages` bytes of pages
 * with no live block. A few small blocks can keep many pages, of which some always have gaps.
 */
static inline size_t budget_speculative_with(const struct budget *budget, size_t size, size_t pages)
{
    size_t in_pages =
        size_less(budget_returnable(budget) + pages, budget->withheld + BUDGET_FLOOR / 2);
    return MAX(budget->idle + budget->in_drivers_pool + size, in_pages);
}

static inline size_t budget_speculative(const struct budget *budget)
{
    return budget_speculative_with(budget, 0, 0);
}

/* The most that may be cached now, by every rule. */
static inline size_t budget_allowance(const struct budget *budget)
{
    size_t most = budget_most_cached(budget);
    return MIN(most, budget_earned_limit(budget));
}

/* A program that has asked for the free memory may be measuring its next allocations by it. */
static inline void budget_note_query(struct budget *budget)
{
    enum { WATCHED_FITS = 256 };
    budget->watched_fits = WATCHED_FITS;
}

static inline void budget_set_in_drivers_pool(struct budget *budget, size_t bytes)
{
    budget->held += bytes - budget->in_drivers_pool;
    budget->page_bytes += bytes - budget->in_drivers_pool;
    budget->in_drivers_pool = bytes;
    budget->peak_held = MAX(budget->peak_held, budget->held);
}

static inline void budget_set_retained(struct budget *budget, size_t bytes)
{
    budget->retained = bytes;
    budget_set_in_drivers_pool(budget, size_less(bytes, budget->used));
}

/* Counts a live block that has no segment, as it lies in the driver's pool. */
static inline void budget_add_ordered(struct budget *budget, size_t size, size_t requested)
{
    budget->held += size;
    budget->used += size;
    budget->requested += requested;
    budget->live_blocks++;
    budget->page_bytes += size;
    budget->live_page_bytes += size;
    budget_set_retained(budget, budget->retained);
    budget->peak_used = MAX(budget->peak_used, budget->used);
    budget->peak_requested = MAX(budget->peak_requested, budget->requested);
}

static inline void budget_remove_ordered(struct budget *budget, size_t size, size_t requested)
{
    budget->held -= size;
    budget->used -= size;
    budget->requested -= requested;
    budget->live_blocks--;
    budget->page_bytes -= size;
    budget->live_page_bytes -= size;
    budget_set_retained(budget, budget->retained);
}

/* By how much the cache is above its limits. */
static inline size_t budget_excess(const struct budget *budget)
{
    return MAX(size_less(budget_cached(budget), budget_limit(budget, budget_partners(budget))),
               size_less(budget_speculative(budget), budget_earned_limit(budget)));
}

/* The second bound, on all that is used or cached, keeps a small program small on a large card. */
static inline size_t budget_bound(const struct budget *budget)
{
    return 2 * budget->peak_used + budget->kept + budget->reserved + BUDGET_FLOOR;
}

static inline bool budget_is_above_bound(const struct budget *budget)
{
    return budget->held - budget->withheld > budget_bound(budget);
}

static inline bool budget_exceeded(const struct budget *budget)
{
    return !budget_can_cache(budget, 0) || budget_is_above_bound(budget) ||
           budget_speculative(budget) > budget_earned_limit(budget);
}
