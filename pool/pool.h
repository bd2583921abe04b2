/*
 * A pool hands out blocks of the segments it was given.
 *
 * It never calls a driver and takes no lock. The caller obtains and releases segments, and so can
 * drop its own lock while it does.
 */
#pragma once

#include "pool/bins.h"
#include "pool/budget.h"
#include "pool/index.h"

enum carving {
    CARVE_NEVER, /* segments are handed out whole */
    CARVE_SMALL, /* small blocks share a page, as the driver's do; the others are whole */
    CARVE_ANY,   /* from any segment: the fewest driver calls, and the least to give back */
};

/* Set the first six fields and zero the rest. */
struct pool {
    struct index *index;
    struct budget *budget;
    enum carving carving;
    bool has_shapes; /* its segments do, and it must not carve them */
    size_t padding;  /* bytes that each block has beyond those requested */
    size_t growth;   /* with CARVE_ANY, the least size of a new segment */

    struct segment *idle;  /* with no busy block, oldest first */
    struct block *pending; /* oldest first */
    size_t segment_count;
    struct bins bins;
};

/* A live block for 1 to SIZE_POOLABLE_MAX bytes, or NULL if nothing cached fits well. */
struct block *pool_take(struct pool *pool, size_t requested);

/* pool_take() in a pool of shapes, where only an equal shape will do. */
struct block *pool_take_shaped(struct pool *pool, size_t requested, uint64_t shape);

/* pool_take(), however badly the block fits: for when the driver has nothing left. */
struct block *pool_take_any(struct pool *pool, size_t requested);

/* The largest idle segment that pool_take() would use now for a block of `size` bytes. */
size_t pool_largest_fit(const struct pool *pool, size_t size);

/* Takes a block from its owner, but keeps it from others until pool_give(). */
void pool_withhold(struct block *block);

/* By how much a live block is larger than the driver would have made it. */
size_t pool_slack_of(const struct block *block);

/* Caches a block that is not single-use. The record may be merged away. */
void pool_give(struct block *block);

/* Takes a block from its owner for good: the rest of its segment stays in service. */
void pool_retire(struct block *block);

/* Caches a block, but only once pool_settle() has been called with this ticket or a higher one. */
void pool_defer(struct block *block, uint64_t ticket);
void pool_settle(struct pool *pool, uint64_t ticket);

/* The least block that serves a request; and if none is cached, the best and the least segment. */
size_t pool_block_size(const struct pool *pool, size_t requested);
size_t pool_segment_size(const struct pool *pool, size_t requested);
size_t pool_least_segment_size(const struct pool *pool, size_t requested);

/*
 * Add a segment: cached, or with a live block at its start, which fills a single-use segment. They
 * return NULL when the host has no memory for the records. Records that overlap the new segment
 * are evidently stale, and are forgotten.
 */
struct segment *pool_add_idle(struct pool *pool, uint64_t address, size_t size);
struct block *pool_add_live(struct pool *pool, uint64_t address, size_t size, size_t requested,
                            bool single_use);

/* Exempts an idle segment from trimming and from the budget. */
void pool_keep(struct segment *segment);

/* The pool's oldest idle segment of `least` bytes or more; `other` if that is older; or NULL. */
struct segment *pool_next_to_trim(const struct pool *pool, size_t least, struct segment *other);

/*
 * Takes a segment out of its pool while the driver is asked to free it. Its records are then the
 * caller's, to link by `next` and to discard; or, if none of its blocks was withheld or pending, to
 * put back as they were. That fails when the host has no memory.
 */
void pool_detach(struct segment *segment);
bool pool_reattach(struct segment *segment);
void pool_discard(struct segment *segment);

/* Drops the records of a segment and of its blocks, live ones too. */
void pool_forget(struct segment *segment);
void pool_forget_all(struct pool *pool);
