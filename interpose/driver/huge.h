/*
 * GPUPOOL_PINNED_HUGE_PAGES: pinned segments that gpupool maps and the driver only registers. The
 * driver's own are shared memory, which it pins 4 KiB at a time.
 */
#pragma once

#include "interpose/state/backend.h"

/* Without the lock. Allocating, in the owning context, is false if the driver should do it. */
bool huge_allocate(unsigned flags, struct extent *extent);
CUresult huge_free(struct extent extent);

/* With the lock held. Unmaps the segments of a heap whose context is gone. */
void huge_unmap_all(const struct heap *heap);
