/* Digests that tell things apart. They are no defence against chosen input. */
#pragma once

#include <stdint.h>

/* A digest of a sequence, which starts from any constant. */
static inline uint64_t hash_append(uint64_t hash, uint64_t value)
{
    hash = (hash ^ value) * 0x9e3779b97f4a7c15U;
    return hash ^ (hash >> 32);
}
