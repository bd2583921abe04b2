/*
 * While the driver destroys a context, it hands out addresses that are still on record. So the
 * context is closed: calls that touch its records wait, and no others do.
 */
#pragma once

#include "interpose/state/context.h"

struct closing {
    CUcontext handle;
    pthread_t thread;
    struct closing *next;
};

/* Counts as a claim of this thread's. It awaits any other closing of the context. */
MAY_DROP_LOCK void closing_begin(struct closing *closing, CUcontext handle);
NEEDS_LOCK void closing_end(struct closing *closing);

NEEDS_LOCK bool closing_is_under_way(void);

/* Whether another thread has the context closed. */
NEEDS_LOCK bool closing_bars(CUcontext handle);

/* Waits until the context is open. False if it is closed and this thread cannot wait. */
MAY_DROP_LOCK bool closing_await(CUcontext handle);

/* The context, once it is open; or NULL. */
MAY_DROP_LOCK struct context *closing_await_context(context_id id);

/* The block at or around an address, once its context is open; or NULL. */
MAY_DROP_LOCK struct block *closing_await_block(uint64_t address);

/* Returns once no closed context has records in the range. */
MAY_DROP_LOCK void closing_await_range(uint64_t address, size_t size);
