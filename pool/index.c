#include "pool/index.h"

#include <search.h>

/* Segments in the tree are disjoint, so "overlaps" can stand for "equals". */
static int compare_segments(const void *first, const void *second)
{
    const struct segment *a = first;
    const struct segment *b = second;
    if (a->address < b->address)
        return b->address - a->address < a->size ? 0 : -1;
    return a->address - b->address < b->size ? 0 : 1;
}

bool index_add_block(struct index *index, struct block *block)
{
    HASH_ADD(hh, index->blocks, address, sizeof block->address, block);
    return block->hh.tbl != NULL;
}

bool index_add_segment(struct index *index, struct segment *segment)
{
    return tsearch(segment, &index->segments, compare_segments) != NULL;
}

void index_remove_block(struct index *index, struct block *block)
{
    HASH_DELETE(hh, index->blocks, block);
}

void index_remove_segment(struct index *index, struct segment *segment)
{
    tdelete(segment, &index->segments, compare_segments);
}

struct segment *index_segment_overlapping(const struct index *index, uint64_t address, size_t size)
{
    struct segment key = {.address = address, .size = size};
    struct segment **found = tfind(&key, &index->segments, compare_segments);
    return found ? *found : NULL;
}

struct block *index_block_containing(const struct index *index, uint64_t address)
{
    struct block *block = NULL;
    HASH_FIND(hh, index->blocks, &address, sizeof address, block);
    if (block)
        return block;

    const struct segment *segment = index_segment_overlapping(index, address, 1);
    if (!segment)
        return NULL;
    block = segment->first;
    while (address - block->address >= block->size)
        block = block->right;
    return block;
}
