/* GPUPOOL_GUARD: known bytes after each block, which an overflow changes. */
#pragma once

#include "interpose/state/context.h"

/* Without the lock, for a block that has just been allocated. */
CUresult guard_place(uint64_t address);

/*
 * Without the lock. Unless `may_trim` is NULL it first makes the free's wait, as
 * cache_wait_for_free() does, to see the writes of queued work too. Returns whether it has.
 */
bool guard_check_before_free(uint64_t address, struct stack *freed, bool *may_trim);

/* With the lock held, which it drops, while this thread has the context closed. */
void guard_check_all(const struct context *context);
