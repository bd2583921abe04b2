/*
 * A copy that is known to be valid, between pageable memory and the current GPU. Its bytes are
 * numbered row by row, with no gaps, and an *offset* is such a number.
 */
#pragma once

#include "interpose/copies/copy.h"

struct plan {
    bool is_upload;
    struct side host, device; /* only an array's has an x, a y or a z */
    struct extent_3d extent;
    size_t size;
};

/* False for any copy that the driver might refuse, or might treat differently. It uses no stream.
 */
bool plan_make(const struct copy *copy, struct plan *plan);

/* The side of a copy that starts at an offset of the plan's. */
struct side plan_side_at(const struct plan *plan, struct side side, size_t offset);
