/* Finding the memory for an allocation: in the cache, from the driver, or by making room. */
#pragma once

#include "interpose/state/context.h"

struct request {
    unsigned heap; /* DEVICE_HEAP, or the flags of pinned memory */
    size_t size;
    context_id context; /* NO_CONTEXT leaves the answer to the driver */
    struct stack *stack;
};

/* Without the lock. Sets `account` if the driver was asked and the pool keeps track of it. */
CUresult take_block(const struct request *request, uint64_t *address,
                    const struct account **account);
