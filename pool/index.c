#include "pool/index.h"

#include <search.h>
#include <stdlib.h>
#include <sys/param.h>

/* So many blocks need no table, which a loop of stream-ordered pairs would allocate each time. */
enum { FEW_BLOCKS = 4 };

static struct block **bucket_for(struct index *index, uint64_t address)
{
    return index->buckets ? &index->buckets[index_hash(address, index->bucket_count)] : &index->few;
}

static void link_block(struct index *index, struct block *block)
{
    struct block **bucket = bucket_for(index, block->address);
    block->chain = *bucket;
    *bucket = block;
}

/* Without memory for more buckets, the chains just get longer. */
RARE static void grow(struct index *index)
{
    struct index old = {
        .buckets = index->buckets, .few = index->few, .bucket_count = index->bucket_count};
    size_t count = 2 * index->block_count;
    struct block **buckets = calloc(count, sizeof(struct block *));
    if (!buckets)
        return;
    index->buckets = buckets;
    index->few = NULL;
    index->bucket_count = count;
    for (struct block *block = index_block_after(&old, NULL), *next = NULL; block; block = next) {
        next = index_block_after(&old, block);
        link_block(index, block);
    }
    free(old.buckets);
}

void index_add_block(struct index *index, struct block *block)
{
    if (index->block_count >= MAX(index->bucket_count, FEW_BLOCKS))
        grow(index);
    link_block(index, block);
    index->block_count++;
}

void index_remove_block(struct index *index, struct block *block)
{
    struct block **link = bucket_for(index, block->address);
    while (*link != block)
        link = &(*link)->chain;
    *link = block->chain;
    if (--index->block_count > 0 || !index->buckets)
        return;
    free(index->buckets);
    index->buckets = NULL;
    index->bucket_count = 0;
}

struct block *index_block_after(const struct index *index, const struct block *block)
{
    if (block && block->chain)
        return block->chain;
    if (!index->buckets)
        return block ? NULL : index->few;
    size_t at = block ? index_hash(block->address, index->bucket_count) + 1 : 0;
    for (; at < index->bucket_count; at++)
        if (index->buckets[at])
            return index->buckets[at];
    return NULL;
}

static struct block *find(const struct index *index, uint64_t address, bool is_pooled)
{
    struct block *block =
        index->buckets ? index->buckets[index_hash(address, index->bucket_count)] : index->few;
    while (block && (block->address != address || (block->segment != NULL) != is_pooled))
        block = block->chain;
    return block;
}

struct block *index_unpooled_at(const struct index *index, uint64_t address)
{
    return find(index, address, false);
}

/* Segments in the tree are disjoint, so "overlaps" can stand for "equals". */
static int compare_segments(const void *first, const void *second)
{
    const struct segment *a = first;
    const struct segment *b = second;
    if (a->first.address < b->first.address)
        return b->first.address - a->first.address < segment_span(a) ? 0 : -1;
    return a->first.address - b->first.address < segment_span(b) ? 0 : 1;
}

bool index_add_segment(struct index *index, struct segment *segment)
{
    bool is_added = tsearch(segment, &index->segments, compare_segments) != NULL;
    uint64_t start = segment->first.address;
    if (!index->end || start < index->lowest)
        index->lowest = start;
    if (start + segment_span(segment) > index->end)
        index->end = start + segment_span(segment);
    index->epoch++;
    return is_added;
}

void index_remove_segment(struct index *index, struct segment *segment)
{
    index->epoch++;
    index->removals++;
    tdelete(segment, &index->segments, compare_segments);
}

struct segment *index_segment_overlapping(const struct index *index, uint64_t address, size_t size)
{
    struct segment key = {.first.address = address, .size = size};
    struct segment **found = tfind(&key, &index->segments, compare_segments);
    return found ? *found : NULL;
}

/* An arena may have a million blocks, so the walk begins at the nearest one that starts a page. */
RARE static struct block *block_around(const struct index *index, uint64_t address)
{
    struct segment *segment = index_segment_overlapping(index, address, 1);
    if (!segment)
        return NULL;
    size_t offset = address - segment->first.address;
    struct block *block = offset < segment->first.size ? &segment->first : NULL;
    for (uint64_t page = address - offset % SIZE_PAGE; !block; page -= SIZE_PAGE)
        block = find(index, page, true);
    while (address - block->address >= block->size)
        block = block->right;
    return block;
}

struct block *index_block_containing(const struct index *index, uint64_t address)
{
    return find(index, address, true) ?: block_around(index, address);
}
