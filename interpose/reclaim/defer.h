/*
 * Frees that do not wait: the block is pending until a fence shows that all work from before the
 * free has finished.
 */
#pragma once

#include "interpose/state/context.h"

/* False if a fence cannot be recorded, or would not cover all that can touch the memory. */
NEEDS_LOCK bool defer_is_possible(const struct heap *heap);

/* Makes a block pending, and waits for the oldest ones if too much is. */
MAY_DROP_LOCK void defer_block(struct block *block);

/* When the cache has nothing of this size: whether to poll before asking the driver. */
NEEDS_LOCK bool defer_should_poll(const struct heap *heap, size_t size);

/* Caches the blocks of a context that the GPU has finished with. It waits for no kernel. */
MAY_DROP_LOCK void defer_poll(context_id id);

/* Polls or waits, if the context has blocks of the account pending. False if some remain so. */
MAY_DROP_LOCK bool defer_settle(context_id id, const struct account *account, bool may_wait);
