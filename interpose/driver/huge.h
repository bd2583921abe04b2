/*
 * GPUPOOL_PINNED_HUGE_PAGES: pinned segments that gpupool maps and the driver only registers. The
 * driver's own are shared memory, which it pins 4 KiB at a time.
 */
#pragma once

#include "interpose/driver/current.h"

struct extent {
    uint64_t address;
    size_t size;
    bool huge; /* of huge pages that gpupool mapped, which only it can free */
};

/* Without the lock. Allocating, in the owning context, is false if the driver should do it. */
bool huge_allocate(unsigned flags, struct extent *extent);
CUresult huge_free(struct extent extent);

/* For a segment whose context is gone. */
void huge_unmap(struct extent extent);
