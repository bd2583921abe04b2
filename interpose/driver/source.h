/* How a segment of each origin is obtained and released. It belongs to the current context. */
#pragma once

#include "interpose/driver/driver.h"
#include "interpose/driver/extent.h"

struct source {
    /* Sets the address, which on failure is what the driver leaves in it. May be NULL. */
    CUresult (*allocate)(struct extent *extent);
    CUresult (*free)(const struct extent *extent);
    /* For memory that outlives its context. NULL for the driver's own. */
    void (*unmap)(const struct extent *extent);
    bool is_shared_by_a_fork;
};

extern const struct source sources[]; /* by enum origin */

static inline CUresult source_allocate(struct extent *extent)
{
    return sources[extent->origin].allocate(extent);
}

static inline CUresult source_free(const struct extent *extent)
{
    return sources[extent->origin].free(extent);
}
