#include "command/traces/cost.h"

/* The time of a pair on an H100, in nanoseconds. */
struct price {
    uint64_t fixed, per_mebibyte;
};

static struct price price_of(const struct heap *heap, size_t bytes)
{
    if (bytes <= SIZE_SMALL_MAX) /* the driver packs these into pages that it keeps */
        return (struct price){.fixed = 3200, .per_mebibyte = 0};
    if (heap_kind(heap)->is_on_gpu)
        return (struct price){.fixed = 76000, .per_mebibyte = 460};
    if (heap->modes.origin == ORIGIN_HUGE_PAGES && bytes >= SIZE_HUGE_LEAST)
        return (struct price){.fixed = 2900000, .per_mebibyte = 65000};
    return (struct price){.fixed = 0, .per_mebibyte = 720000};
}

uint64_t cost_of_call(const struct heap *heap, size_t bytes)
{
    struct price price = price_of(heap, bytes);
    return (price.fixed + price.per_mebibyte * (bytes >> 20)) / 2;
}
