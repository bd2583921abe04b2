/* A copy as the program asked for it. Each of the driver's forms is a case of the 3D one. */
#pragma once

#include "interpose/driver/cuda_api.h"

#include <stdbool.h>

struct side {
    CUmemorytype type;
    uint64_t address;     /* or an array's handle */
    size_t x, y, z;       /* of the first byte; x is in bytes */
    size_t pitch, height; /* the bytes from row to row, and the rows from plane to plane */
};

struct extent_3d {
    size_t width, height, depth; /* the width is in bytes */
};

struct copy {
    struct side to, from;
    struct extent_3d extent;
    unsigned dimensions; /* of the call's form: 1, 2 or 3; or 0 if only the driver can read it */
    CUstream stream;     /* never NULL */
};

static inline struct side side_at(CUmemorytype type, uint64_t address, size_t x)
{
    return (struct side){.type = type, .address = address, .x = x};
}

static inline struct copy copy_linear(struct side to, struct side from, size_t size)
{
    return (struct copy){.to = to,
                         .from = from,
                         .extent = {.width = size, .height = 1, .depth = 1},
                         .dimensions = 1};
}

struct copy copy_2d(const CUDA_MEMCPY2D *arguments);
struct copy copy_3d(const CUDA_MEMCPY3D *arguments);

/* 0 if the product overflows. */
size_t copy_size(const struct copy *copy);

struct range {
    uint64_t start;
    size_t size;
};

/*
 * From the first to the last byte that a copy touches on one side. The range is empty for an array,
 * and for a pitch, a height or an offset that the driver might refuse.
 */
struct range copy_range(const struct copy *copy, const struct side *side);
