/*
 * A GPU's default stream-ordered pool gives its free memory back at each synchronisation, unless
 * its release threshold says otherwise. gpupool moves that threshold, so that what the pool keeps
 * follows the rules of a cache, until the program shows that it manages the pool itself.
 */
#pragma once

#include "interpose/state/context.h"

/* Before the program reads or sets an attribute of any pool. */
WITHOUT_LOCK void retention_yield(CUmemoryPool pool, CUmemPool_attribute attribute);

/* retention_end() for any pool, which lasts until its next allocation or free. */
WITHOUT_LOCK void retention_pause(CUmemoryPool pool);

/* The default pool of a GPU, unless the program manages it; or NULL. */
CUmemoryPool retention_pool_of(int device);

/* The bytes that the pool has been told to keep. */
NEEDS_LOCK size_t retention_threshold(const struct account *account);

/*
 * False if an allocation from a GPU's kept pool is all but sure to fit. To time it and to read the
 * pool's size would then add a quarter to the call.
 */
bool retention_may_grow(int device, size_t size);

/* The bytes that the driver has given a pool, or 0 if it does not say. */
size_t retention_read_reserved(CUmemoryPool pool);

/* `reserved` is the pool's size after an allocation, or 0 if unread. Returns whether that hit. */
NEEDS_LOCK bool retention_note_allocation(const struct account *account, size_t reserved);

/* Moves the threshold after an allocation or a free. The caller updates the registry entry. */
MAY_DROP_LOCK void retention_keep(struct account *account);

/* At each of the reclaimer's ticks, to apply ageing and the bounds. */
MAY_DROP_LOCK void retention_tick(struct account *account);

/* Returns what is kept, and leaves the pool as it would be without gpupool. True if any was. */
MAY_DROP_LOCK bool retention_end(struct account *account);
