/*
 * Frees that do not wait: the block is pending until a fence shows that all work from before the
 * free has finished. All of these need the lock, and those that return nothing may drop it.
 */
#pragma once

#include "interpose/context.h"

/* False if a fence cannot be recorded, or would not cover all that can touch the memory. */
bool defer_is_possible(const struct heap *heap);

/* Makes a block pending, and waits for the oldest ones if too much is. */
void defer_block(struct block *block);

/* When the cache has nothing of this size: whether to poll before asking the driver. */
bool defer_should_poll(const struct heap *heap, size_t size);

/* Caches the blocks of a context that the GPU has finished with. It waits for no kernel. */
void defer_poll(context_id id);

/* Waits for all that is pending, and caches it. The arguments are as for cache_empty(). */
void defer_drain(const struct account *account, const bool *stop);
