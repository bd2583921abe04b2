/*
 * GPUPOOL_PINNED_HUGE_PAGES: pinned segments that gpupool maps and the driver only registers. The
 * driver's own are shared memory, which it pins 4 KiB at a time.
 */
#pragma once

#include "interpose/driver/current.h"

/* The three functions of a source. A failure to allocate leaves it to the driver's own. */
CUresult huge_allocate(uint64_t *address, size_t size, unsigned flags);
CUresult huge_free(uint64_t address, size_t size);
void huge_unmap(uint64_t address, size_t size);
