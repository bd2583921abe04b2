/*
 * A copy that is known to be valid, between pageable memory and the current GPU. Its bytes are
 * numbered row by row, with no gaps, and an *offset* is such a number.
 */
#pragma once

#include "interpose/copies/copy.h"

/* A longer gap can hold a whole page, which the copy must not touch and which may not be mapped. */
enum { LONGEST_POPULATED_GAP = 4095 };

struct plan {
    bool is_upload;
    struct side host, device; /* only an array's has an x, a y or a z */
    struct extent_3d extent;
    size_t size;
    CUstream stream;
};

/* False for any copy that the driver might refuse, or might treat differently. */
bool plan_make(const struct copy *copy, struct plan *plan);

/*
 * How many of the host's bytes follow one another with no gap larger than `gap`: those of a row, of
 * a plane or of the whole copy.
 */
size_t plan_run_size(const struct plan *plan, size_t gap);

/* The side of a copy that starts at an offset of the plan's. */
struct side plan_side_at(const struct plan *plan, struct side side, size_t offset);
