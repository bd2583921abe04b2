/* How a segment of each origin is obtained and released. It belongs to the current context. */
#pragma once

#include "interpose/driver/driver.h"
#include "pool/kind.h"

struct source {
    /* On failure the address is what the driver leaves in it. */
    CUresult (*allocate)(uint64_t *address, size_t size, unsigned flags);
    CUresult (*free)(uint64_t address, size_t size);
    /* For memory that outlives its context. NULL for the driver's own. */
    void (*unmap)(uint64_t address, size_t size);
    bool is_shared_by_a_fork;
};

extern const struct source sources[]; /* by enum origin */

/* The driver's plain free, for any pointer. */
static inline CUresult source_forward_free(enum memory_kind kind, uint64_t address)
{
    return sources[kinds[kind].origin].free(address, 0);
}
