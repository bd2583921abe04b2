/*
 * Managed memory that does not fit on the card is paged rather than refused, so no error tells the
 * cache to make room. Each context keeps count of it instead.
 */
#pragma once

#include "interpose/driver/cuda_api.h"

struct managed {
    size_t size; /* 0 if there is no such allocation, or none is being counted */
    CUcontext owner;
};

/* Call these without the lock. */
CUresult managed_allocate(CUdeviceptr *address, size_t size, unsigned flags);
struct managed managed_at(uint64_t address);
void managed_count_free(struct managed managed);
