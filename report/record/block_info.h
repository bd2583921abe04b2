/* What reports and profiles are told of a block. */
#pragma once

#include "pool/kind.h"
#include "report/stacks/stack.h"

/* Whoever keeps a copy holds references to its stacks. */
struct block_facts {
    uint64_t address;
    uint64_t serial; /* 0 if there is no such block */
    size_t size;
    struct memory memory;
    struct stack *allocated, *freed;
};

static inline struct block_facts facts_retain(struct block_facts facts)
{
    stack_retain(facts.allocated);
    stack_retain(facts.freed);
    return facts;
}

static inline void facts_release(const struct block_facts *facts)
{
    stack_release(facts->allocated);
    stack_release(facts->freed);
}
