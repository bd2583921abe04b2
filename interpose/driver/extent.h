/* A segment as the driver knows it. */
#pragma once

#include "pool/heap.h"

struct extent {
    uint64_t address;
    size_t size;
    enum origin origin;
    unsigned flags;
    uint64_t shape;
};

static inline struct extent extent_of(const struct segment *segment)
{
    return (struct extent){.address = segment->first.address,
                           .size = segment->size,
                           .origin = segment->origin,
                           .flags = heap_of(segment)->flags,
                           .shape = segment_shape(segment)};
}
