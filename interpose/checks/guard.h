/* GPUPOOL_GUARD: known bytes after each block, which an overflow changes. */
#pragma once

#include "interpose/state/context.h"
#include "report/stacks/stack.h"

/* Writes the guard of a block that has just been allocated. */
WITHOUT_LOCK CUresult guard_place(uint64_t address);

/* Reports an overflow of a live block, which may be NULL. */
MAY_DROP_LOCK void guard_check(struct block *block, struct stack *freed);

/* This thread must have the context closed. */
MAY_DROP_LOCK void guard_check_all(const struct context *context);
