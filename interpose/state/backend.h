/* Segments from the driver and back to it, counted and timed. Call these without the lock. */
#pragma once

#include "interpose/driver/huge.h"
#include "interpose/state/context.h"

static inline struct extent extent_of(const struct segment *segment)
{
    return (struct extent){segment->first.address, segment->size, segment->tag & SEGMENT_HUGE};
}

/*
 * Sets the address, and clears `huge` unless such pages were used. `heap` is DEVICE_HEAP or the
 * flags of pinned memory. `account` may be NULL.
 */
CUresult backend_allocate(struct account *account, unsigned heap, struct extent *extent);
CUresult backend_free(struct account *account, struct extent extent);

/* Device memory is free once the stream has been synchronised, which the second call does. */
CUresult backend_free_in_stream(struct account *account, struct extent extent, CUstream stream);
void backend_finish_frees(struct account *account, CUstream stream);

/* The driver's free, uncounted: for a pointer that is not the pool's. */
CUresult backend_forward_free(enum memory_kind kind, uint64_t address);
