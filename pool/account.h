/* One memory's limits and totals, shared by every context that allocates from it. */
#pragma once

#include "pool/kind.h"

struct stats {
    uint64_t allocations, hits, frees;
    uint64_t too_small;  /* those of the allocations that are below the least size to pool */
    uint64_t repeats;    /* those of the too small and too large that a cache would have served */
    uint64_t too_large;  /* those of the allocations that the other settings keep out of the pool */
    uint64_t late_frees; /* those of the frees that came after the driver had shut down */
    uint64_t driver_allocations, driver_frees, driver_nanoseconds;
    size_t lost_blocks, lost_bytes; /* still live when their context went */
};

/* The allocations of a size that the settings let the pool serve. */
static inline uint64_t stats_poolable(const struct stats *stats)
{
    return stats->allocations - stats->too_small - stats->too_large;
}

struct account {
    struct memory memory;
    const struct options *settings;       /* NULL until the account is opened */
    const struct memory_options *options; /* their part for this kind */
    size_t capacity;
    size_t min_pooled, max_pooled; /* `max_pooled` is 0 if pooling is off */
    size_t arena, growth;          /* for each heap, and its step once full; or 0 */
    size_t pending_limit;
    bool is_preallocated; /* with an arena or blocks allocated ahead, which wait for their first hit
                           */
    bool is_auto;         /* no setting says how much to keep */
    bool ages;            /* a segment that is not reused soon goes back */
    bool is_in_use; /* for a kind that does not open with a context: it has had an allocation */
    size_t reclaimed_for;    /* of a paged kind's bytes in use, when the caches were last emptied */
    uint64_t next_measuring; /* of the available bytes, on the caller's clock */
    struct budget budget;
    struct stats stats;
    struct quarantined *quarantine; /* oldest first */
    size_t quarantine_bytes;
};

void account_open(struct account *account, const struct options *with, struct memory memory,
                  size_t capacity);

/* The most that the account may cache now. */
static inline size_t account_allowance(const struct account *account)
{
    return account->max_pooled > 0 ? budget_allowance(&account->budget) : 0;
}

/* Puts another cache in the same memory as a GPU's device cache, and so under its bounds. */
void account_join(struct account *device, struct account *other);
