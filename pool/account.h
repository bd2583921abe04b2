/* One memory's limits and totals, shared by every context that allocates from it. */
#pragma once

#include "pool/kind.h"

struct stats {
    uint64_t allocations, hits, frees;
    uint64_t too_large;  /* those of the allocations that the settings keep out of the pool */
    uint64_t late_frees; /* those of the frees that came after the driver had shut down */
    uint64_t driver_allocations, driver_frees, driver_nanoseconds;
    size_t lost_blocks, lost_bytes; /* still live when their context went */
};

struct account {
    struct memory memory;
    const struct options *settings;       /* NULL until the account is opened */
    const struct memory_options *options; /* their part for this kind */
    size_t capacity;
    size_t max_pooled;    /* 0 if pooling is off */
    size_t arena, growth; /* for each heap, and its step once full; or 0 */
    size_t pending_limit;
    bool is_stocked; /* with an arena or blocks allocated ahead, which wait for their first hit */
    bool is_auto;    /* no setting says how much to keep */
    bool ages;       /* a segment that is not reused soon goes back */
    uint64_t next_measuring; /* of the budget's room, on the caller's clock */
    size_t freed_unchecked;  /* bytes since a free last looked whether that is due */
    struct loan *loan;       /* where other processes see the cache; or NULL */
    struct budget budget;
    struct stats stats;
    struct quarantined *quarantine; /* oldest first */
    size_t quarantine_bytes;
};

void account_open(struct account *account, const struct options *with, struct memory memory,
                  size_t capacity);

/* Puts the caches of an integrated GPU and of the host, which are in one memory, under one bound.
 */
void account_join(struct account *device, struct account *host);
