/* Events that tell how far a context's work has got. One thread at a time, without the lock. */
#pragma once

#include "interpose/driver/driver.h"

enum { FENCE_LIMIT = 8 };

/* Zeroed, it has none. The events go with the context. */
struct fences {
    struct fence {
        CUevent event;
        uint64_t ticket;
    } ring[FENCE_LIMIT];
    unsigned oldest, count;
    uint64_t recorded; /* the highest ticket that a fence has had */
    uint64_t passed;   /* all work from before this ticket has finished */
};

/* In the owning context: puts a fence behind all work so far, and takes down those passed. */
CUresult fences_advance(struct fences *fences, CUcontext owner, uint64_t ticket);

/* NULL if there is none. */
static inline CUevent fences_oldest(const struct fences *fences)
{
    return fences->count > 0 ? fences->ring[fences->oldest].event : NULL;
}
