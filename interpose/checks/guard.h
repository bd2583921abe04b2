/* GPUPOOL_GUARD: known bytes after each block, which an overflow changes. */
#pragma once

#include "interpose/state/context.h"
#include "report/stacks/stack.h"

/* Without the lock, for a block that has just been allocated. */
WITHOUT_LOCK CUresult guard_place(uint64_t address);

/* With the lock held, which it drops. Reports an overflow of a live block, which may be NULL. */
MAY_DROP_LOCK void guard_check(struct block *block, struct stack *freed);

/* With the lock held, which it drops, while this thread has the context closed. */
MAY_DROP_LOCK void guard_check_all(const struct context *context);
