/* A copy between the host and a GPU, described so that any of the copy functions can make it. */
#pragma once

#include "tests/support/gpu.h"

#include <stdio.h>

enum copy_direction { COPY_UP, COPY_DOWN, COPY_DIRECTION_COUNT };

enum copy_function {
    COPY_UNIFIED,      /* cuMemcpy */
    COPY_TYPED,        /* cuMemcpyHtoD, DtoH, HtoA and AtoH */
    COPY_2D,           /* cuMemcpy2D */
    COPY_2D_UNALIGNED, /* cuMemcpy2DUnaligned, whose asynchronous form is cuMemcpy2DAsync */
    COPY_3D,           /* cuMemcpy3D */
};

/* Where the rows are. An array's pitch and height are its own. */
struct copy_placement {
    size_t x, y, z, pitch, height;
};

struct copy {
    enum copy_direction direction;
    enum copy_function function;
    bool is_async, is_per_thread;
    CUstream stream; /* of an asynchronous copy */
    unsigned char *host;
    CUdeviceptr device;
    CUarray array; /* takes the place of `device` */
    struct copy_placement on_host, on_device;
    size_t width, height, depth;
};

CUresult copy_try(const struct copy *copy);

/* The stream that the copy is ordered in, under a name that every function understands. */
CUstream copy_stream(const struct copy *copy);

size_t copy_row_offset(const struct copy_placement *placement, size_t y, size_t z);

/* Prints a line that identifies the copy. */
void copy_describe(const struct copy *copy, FILE *file);
