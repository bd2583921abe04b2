/* A copy of a block's record, for an event to carry and for a report to keep. */
#pragma once

#include "pool/kind.h"
#include "report/stacks/stack.h"

/* Whoever keeps a copy holds references to its stacks. */
struct block_info {
    uint64_t address;
    uint64_t serial; /* 0 if there is no such block */
    uint64_t parent; /* the address or handle of the block that this one lies in; or 0 */
    uint64_t birth;  /* on profile_clock() */
    size_t size;
    struct memory memory;
    struct stack *allocated, *freed;
};

static inline struct block_info block_info_retain(struct block_info info)
{
    stack_retain(info.allocated);
    stack_retain(info.freed);
    return info;
}

static inline void block_info_release(const struct block_info *info)
{
    stack_release(info->allocated);
    stack_release(info->freed);
}
