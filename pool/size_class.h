/* How sizes are rounded and grouped. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* The driver's own granularity. Rounding no further than it does makes a miss cost no memory. */
#define SIZE_UNIT ((size_t)512)
#define SIZE_SMALL_MAX ((size_t)1 << 20)
#define SIZE_PAGE ((size_t)2 << 20)

/* Below this, the driver pins memory as fast as huge pages do. */
#define SIZE_HUGE_LEAST ((size_t)8 << 20)

/* Beyond any address space in use, and far from overflowing when rounded or doubled. */
#define SIZE_POOLABLE_MAX ((size_t)1 << 47)

enum {
    SIZE_CLASS_BITS = 5, /* each power of two is cut into 32 classes */
    SIZE_CLASS_COUNT = 35 << SIZE_CLASS_BITS,
};

static inline bool size_is_small(size_t size)
{
    return size <= SIZE_SMALL_MAX;
}

static inline size_t size_round(size_t size)
{
    size_t mask = size_is_small(size) ? SIZE_UNIT - 1 : SIZE_PAGE - 1;
    return (size + mask) & ~mask;
}

/* A larger size never has a smaller class. */
static inline unsigned size_class_of(size_t size)
{
    size_t units = size / SIZE_UNIT;
    if (units < (1U << SIZE_CLASS_BITS))
        return (unsigned)units;
    unsigned shift = 63U - (unsigned)__builtin_clzl(units) - SIZE_CLASS_BITS;
    return (shift << SIZE_CLASS_BITS) + (unsigned)(units >> shift);
}
