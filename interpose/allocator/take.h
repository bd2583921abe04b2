/* Finding the memory for an allocation: in the cache, from the driver, or by reclaiming some. */
#pragma once

#include "interpose/state/context.h"

struct request {
    enum memory_kind kind;
    unsigned flags;
    size_t size;
    uint64_t shape;
    unsigned node;      /* the caller's NUMA node, for memory on the host */
    context_id context; /* NO_CONTEXT leaves the answer to the driver */
    struct stack *stack;
    uint64_t start; /* on the profile's clock */

    /* take_block() sets these. */
    struct account *account; /* if the driver was asked, and the pool keeps track of it */
    bool is_ready;           /* the block is known to need no fill and no guard */
};

WITHOUT_LOCK CUresult take_block(struct request *request, uint64_t *address);
