/* From an address to its records, in any pool or in none. A zeroed index is empty. */
#pragma once

#include "pool/block.h"

#include <stdatomic.h>

/* The hash table is chained through the blocks: uthash would add 56 bytes to each. */
struct index {
    struct block **buckets; /* by address, so that a free takes constant time; or NULL */
    struct block *few;      /* the one bucket while there are no others */
    size_t bucket_count, block_count;
    void *segments;    /* a search tree, for pointers into the middle of a block */
    uint64_t removals; /* of segments: while this stands still, so do the records of busy blocks */

    /* These can be read without a lock. */
    _Atomic uint64_t last_serial;
    _Atomic uint64_t epoch;       /* moves when a segment comes or goes */
    _Atomic uint64_t lowest, end; /* of all the addresses that segments have ever had */
};

/* A number below `count`. Multiplying by the golden ratio spreads evenly spaced addresses best. */
static inline size_t index_hash(uint64_t address, size_t count)
{
    return (((address >> 9) * 0x9e3779b97f4a7c15U) >> 32) * count >> 32;
}

/* Only one thread changes an index at a time, so this needs no atomic addition. */
static inline uint64_t index_next_serial(struct index *index)
{
    uint64_t serial = atomic_load_explicit(&index->last_serial, memory_order_relaxed) + 1;
    atomic_store_explicit(&index->last_serial, serial, memory_order_relaxed);
    return serial;
}

void index_add_block(struct index *index, struct block *block);

/* Fails when the host has no memory for the entry. */
bool index_add_segment(struct index *index, struct segment *segment);

void index_remove_block(struct index *index, struct block *block);
void index_remove_segment(struct index *index, struct segment *segment);

/* A block with no segment may have the address of a pooled one, so each has its own search. */
struct block *index_unpooled_at(const struct index *index, uint64_t address);
struct block *index_block_containing(const struct index *index, uint64_t address);
struct segment *index_segment_overlapping(const struct index *index, uint64_t address, size_t size);

/* In no useful order: the first block after NULL, and NULL after the last. */
struct block *index_block_after(const struct index *index, const struct block *block);

#define FOR_EACH_BLOCK(index, name)                                      \
    for (struct block * (name) = index_block_after(index, NULL); (name); \
         (name) = index_block_after(index, name))
