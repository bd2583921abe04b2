/*
 * GPUPOOL_QUARANTINE: freed blocks wait a while before they are cached, so that a stale pointer
 * does not reach another owner's memory.
 */
#pragma once

#include "interpose/state/events.h"

/* False, having done nothing, if the block should go straight to the cache. */
MAY_DROP_LOCK bool quarantine_admit(struct block *block, struct block_info info);

/* Checks and caches the blocks of one memory and one context. NULL stands for all. */
MAY_DROP_LOCK void quarantine_empty(const struct account *only, const struct context *context);

/* The quarantined block at `address`, or NULL. */
NEEDS_LOCK const struct block_info *quarantine_recall(uint64_t address);
