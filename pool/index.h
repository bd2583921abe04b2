/* From an address to its records, across all pools. A zeroed index is empty. */
#pragma once

#include "pool/block.h"

struct index {
    struct block *blocks; /* hashed by address, so that a free takes constant time */
    void *segments;       /* a search tree, for pointers into the middle of a block */
    uint64_t last_serial;
};

/* These two fail when the host has no memory for the entry. */
bool index_add_block(struct index *index, struct block *block);
bool index_add_segment(struct index *index, struct segment *segment);

void index_remove_block(struct index *index, struct block *block);
void index_remove_segment(struct index *index, struct segment *segment);

struct block *index_block_containing(const struct index *index, uint64_t address);
struct segment *index_segment_overlapping(const struct index *index, uint64_t address, size_t size);
