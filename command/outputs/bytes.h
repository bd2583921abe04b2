/* Comparing copies as bytes, in small pieces. A piece that varies without the pool is left out. */
#pragma once

#include "command/outputs/copies.h"

struct byte_comparison {
    struct share bytes;
    struct difference difference; /* without texts */
    uint64_t differing;           /* the bytes of the pieces that any pooled run changed */
    bool is_binary;               /* without the pool, it has a null */
};

struct byte_comparison bytes_compare(const struct copies *copies);
