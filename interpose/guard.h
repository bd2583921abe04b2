/* GPUPOOL_GUARD: known bytes after each block, which an overflow changes. */
#pragma once

#include "interpose/context.h"

/* Without the lock, for a block that has just been allocated. */
CUresult guard_place(uint64_t address);

/*
 * Without the lock. With `may_wait`, the writes of work that is still queued are seen too. Returns
 * whether it has made the free's wait.
 */
bool guard_check_before_free(uint64_t address, bool may_wait, struct stack *freed);

/* With the lock held, which it drops, while this thread has the context closed. */
void guard_check_all(const struct context *context);
