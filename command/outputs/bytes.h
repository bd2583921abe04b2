/* Comparing copies as bytes, in small pieces. A piece that varies without the pool is left out. */
#pragma once

#include "command/outputs/evidence.h"

struct byte_survey {
    struct share bytes;
    struct difference difference; /* without texts */
    uint64_t differing;           /* the bytes of the pieces that any pooled run changed */
    bool is_binary;               /* without the pool, it has a null */
};

struct byte_survey bytes_compare(const struct copies *copies);
