/* A pool's records. They live outside the memory they describe, which the CPU cannot read. */
#pragma once

#include "base/hints.h"
#include "pool/size_class.h"

#include <stdint.h>

enum block_state {
    BLOCK_CACHED,
    BLOCK_PENDING, /* has no owner, but queued work may still touch it */
    BLOCK_LIVE,
    BLOCK_FREEING,  /* its owner is waiting for that work */
    BLOCK_WITHHELD, /* has no owner, and is not to get one yet */
    BLOCK_RETIRED,  /* is never to get one: it counts as cached until its segment goes */
};

/* The one record of a block, whatever its kind. */
struct block {
    uint64_t address;
    size_t size;
    struct block *chain;        /* in the index */
    struct segment *segment;    /* NULL for a block that is in no pool, and only in the index */
    struct block *left, *right; /* neighbours in the segment, never both cached */
    enum block_state state;
    unsigned tag; /* the caller's to use; zero for each new owner */
    union {
        struct {                 /* unless the block is anonymous */
            uint64_t serial;     /* differs for each owner */
            size_t requested;    /* what the owner asked for */
            struct stack *stack; /* of the allocation; the caller sets it and the time */
            uint64_t birth;
        };
        struct { /* in a bin, or in the pool's pending list */
            uint64_t ticket;
            struct block *prev, *next;
        };
    };
};

/* The `idle_since` of a segment that is to go at the next trim, however small the cache is. */
enum { STALE = 0 };

/* One allocation from the driver, tiled exactly by its blocks. */
struct segment {
    struct block first; /* a merge keeps the left block, so this one lasts */
    size_t size;
    struct pool *pool;
    struct segment *prev, *next; /* in the pool's idle list, while no block is busy */
    struct pages *pages;
    uint64_t idle_since;  /* on the budget's clock; or STALE */
    unsigned busy_blocks; /* those that are neither cached nor retired */
    bool single_use : 1;  /* has one live block, and is never cached */
    bool kept : 1;        /* is not offered for trimming */
    bool has_shape : 1;   /* its address is a handle, and spans no memory */
    uint8_t origin;       /* an enum origin, which the caller sets */
    uint8_t tag;          /* the caller's to use */
    uint64_t shape[];     /* one, which the caller sets, if it has a shape; else none */
};

static inline uint64_t segment_shape(const struct segment *segment)
{
    return segment->has_shape ? segment->shape[0] : 0;
}

/* How many addresses it takes. */
static inline size_t segment_span(const struct segment *segment)
{
    return segment->has_shape ? 1 : segment->size;
}

static inline bool block_is_anonymous(const struct block *block)
{
    return block->state == BLOCK_CACHED || block->state == BLOCK_PENDING ||
           block->state == BLOCK_RETIRED;
}

static inline bool block_fills_segment(const struct block *block)
{
    return !block->left && !block->right;
}

/* What must be cut off its start to hold `size` bytes. The driver puts a large block on a page. */
static inline size_t block_lead(const struct block *block, size_t size)
{
    return size_is_small(size) ? 0 : (block->segment->first.address - block->address) % SIZE_PAGE;
}
