/* The blocks that have an owner. All are in the index, whether they are in a pool or not. */
#pragma once

#include "interpose/state/context.h"
#include "report/groups.h"

/* A block that is in no pool, with what its heap would say of it: see unpooled.h. */
struct unpooled {
    struct block block;
    struct memory memory;
    struct context *context; /* that it goes with, or NULL */
    uint64_t parent;         /* see block_info.h */
    unsigned references;

    /* For a stream-ordered block of a pool that gpupool keeps. It outlives its context. */
    struct account *account; /* NULL for any other block */
    context_id counted_in;
};

static inline struct unpooled *unpooled_of(const struct block *block)
{
    return block && !block->segment ? (struct unpooled *)block : NULL;
}

/* The account that counts a block, or NULL. */
static inline struct account *block_account(const struct block *block)
{
    return block->segment ? block_heap(block)->account : unpooled_of(block)->account;
}

/* The stacks in the copy are borrowed. */
struct block_info block_info_of(const struct block *block, struct stack *freed);

/* The pooled live block that starts at `address`, or NULL. */
struct block *live_pooled_at(uint64_t address);

/* The unpooled block that has this address or handle, and no parent; or NULL. */
struct block *live_unpooled_at(uint64_t name);

/* The stream-ordered block at `address`, if an account counts it; or NULL. */
struct block *live_counted_at(uint64_t address);

/* A pooled block after the lock has been dropped, if it still has that serial number. */
struct block *live_find_again(uint64_t address, uint64_t serial);

/* Adds every live block to the groups, with `fate`. */
void live_list(struct groups *groups, enum fate fate);

/* Adds the live blocks that one memory's account counts. */
WITHOUT_LOCK void live_find_holders(struct memory memory, struct groups *holders);
