/* Keeping the records of unpooled.h, around calls that the driver serves. */
#pragma once

#include "interpose/state/context.h"
#include "report/stacks/unwind.h"

struct tracked {
    uint64_t name; /* its pointer or handle */
    size_t size;
    struct memory memory;
    uint64_t nanoseconds; /* that its allocation took */
    bool outlives_context;
    bool counts_references; /* a call that gives the same name again needs a free of its own */
};

/* After the program's call at `site` has made the block. */
WITHOUT_LOCK void track_allocation(struct tracked block, const struct site *site);

/* track_allocation() for a caller that has the current context's ID, or NO_CONTEXT. */
WITHOUT_LOCK void track_allocation_in(context_id id, struct tracked block, const struct site *site);

/* A free that comes after the driver has shut down fails, but what it frees is no leak. */
static inline bool track_counts_as_freed(CUresult result)
{
    return result == CUDA_SUCCESS || result == CUDA_ERROR_DEINITIALIZED;
}

/* Returns `result`, which is that of the call. */
WITHOUT_LOCK CUresult track_free(uint64_t name, uint64_t last_serial, CUresult result);
