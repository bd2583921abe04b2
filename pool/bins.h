/* Cached blocks by size class. */
#pragma once

#include "pool/block.h"

enum { BINS_WORDS = (SIZE_CLASS_COUNT + 63) / 64 };

struct bins {
    uint64_t occupied[BINS_WORDS];         /* a bit for each list that is not empty */
    struct block *lists[SIZE_CLASS_COUNT]; /* most recently freed first */
};

void bins_insert(struct bins *bins, struct block *block);
void bins_remove(struct bins *bins, struct block *block);

/* A near-best fit for `size` bytes from a segment of at most `segment_limit`, or NULL. */
struct block *bins_find(const struct bins *bins, size_t size, size_t segment_limit);

/* The best fit of all, or NULL. This alone takes longer the more blocks there are. */
struct block *bins_find_any(const struct bins *bins, size_t size);

/* A recently freed block of that size and shape, or NULL. */
struct block *bins_find_shaped(const struct bins *bins, size_t size, uint64_t shape);
