#include "pool/bins.h"

#include <utlist.h>

/* A bin also holds blocks that do not suit a request; look at only this many of them. */
enum { SCAN_LIMIT = 16, SHAPE_SCAN_LIMIT = 256 };

static uint64_t bin_bit(unsigned bin)
{
    return (uint64_t)1 << (bin % 64);
}

void bins_insert(struct bins *bins, struct block *block)
{
    unsigned bin = size_class_of(block->size);
    DL_PREPEND(bins->lists[bin], block);
    bins->occupied[bin / 64] |= bin_bit(bin);
}

void bins_remove(struct bins *bins, struct block *block)
{
    unsigned bin = size_class_of(block->size);
    DL_DELETE(bins->lists[bin], block);
    if (!bins->lists[bin])
        bins->occupied[bin / 64] &= ~bin_bit(bin);
}

static bool suits(const struct block *block, size_t size, size_t segment_limit)
{
    return block->size >= block_lead(block, size) + size && block->segment->size <= segment_limit;
}

static struct block *best_in_list(struct block *block, size_t size, size_t segment_limit,
                                  size_t scan_limit)
{
    struct block *best = NULL;
    for (size_t seen = 0; block && seen < scan_limit; block = block->next, seen++) {
        if (!suits(block, size, segment_limit))
            continue;
        if (block->size == size)
            return block;
        if (!best || block->size < best->size)
            best = block;
    }
    return best;
}

/* The first bin from `bin` on that is not empty, or SIZE_CLASS_COUNT. */
static unsigned next_occupied(const struct bins *bins, unsigned bin)
{
    uint64_t wanted = ~(bin_bit(bin) - 1);
    for (unsigned word = bin / 64; word < BINS_WORDS; word++, wanted = UINT64_MAX) {
        uint64_t found = bins->occupied[word] & wanted;
        if (found)
            return word * 64 + (unsigned)__builtin_ctzl(found);
    }
    return SIZE_CLASS_COUNT;
}

__attribute__((noinline)) static struct block *search(const struct bins *bins, size_t size,
                                                      size_t segment_limit, size_t scan_limit)
{
    unsigned last = size_class_of(segment_limit);
    for (unsigned bin = next_occupied(bins, size_class_of(size));
         bin <= last && bin < SIZE_CLASS_COUNT; bin = next_occupied(bins, bin + 1)) {
        struct block *block = best_in_list(bins->lists[bin], size, segment_limit, scan_limit);
        if (block)
            return block;
    }
    return NULL;
}

struct block *bins_find(const struct bins *bins, size_t size, size_t segment_limit)
{
    /* Programs mostly ask again for what they have just freed. */
    struct block *newest = bins->lists[size_class_of(size)];
    if (newest && newest->size == size && suits(newest, size, segment_limit))
        return newest;
    return search(bins, size, segment_limit, SCAN_LIMIT);
}

struct block *bins_find_any(const struct bins *bins, size_t size)
{
    return search(bins, size, SIZE_MAX, SIZE_MAX);
}

struct block *bins_find_shaped(const struct bins *bins, size_t size, uint64_t shape)
{
    struct block *block = bins->lists[size_class_of(size)];
    for (size_t seen = 0; block && seen < SHAPE_SCAN_LIMIT; block = block->next, seen++)
        if (block->size == size && segment_shape(block->segment) == shape)
            return block;
    return NULL;
}
