/* Random copies. A drawn trial has its function, rows and sizes, but no memory yet. */
#pragma once

#include "tests/support/trial.h"

/* Neither side is larger. The pool does not round a block of this size up. */
#define CAPACITY (64 * MIB)

struct draw {
    struct trial trial;
    size_t element_size;  /* of the array; 0 if there is none */
    bool ends_with_block; /* the device's side lies at the end of its block, not the start */
};

/* draw.c */
struct draw draw_valid(uint64_t *seed);
struct draw draw_largest(uint64_t *seed);

/* From a side's start to the end of its last row. */
size_t span_of(const struct copy *copy, const struct copy_placement *placement);

/* borderline.c: just inside or just outside a limit. What the driver accepts stays in the sides. */
struct draw draw_borderline(uint64_t *seed);

#define ONE_OF(seed, ...) \
    ((const size_t[]){    \
        __VA_ARGS__}[random_below(seed, sizeof(size_t[]){__VA_ARGS__} / sizeof(size_t))])
