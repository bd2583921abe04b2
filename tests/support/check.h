/* Assertions for programs that run where cmocka is not installed. A failure exits with 1. */
#pragma once

#include <stdint.h>

#define CHECK_EQUAL(actual, expected) \
    check_equal((uint64_t)(actual), (uint64_t)(expected), #actual, __FILE__, __LINE__)
#define CHECK(condition) check_equal((condition) ? 1 : 0, 1, #condition, __FILE__, __LINE__)
#define OK(call) CHECK_EQUAL(call, 0)

/* Ends a test that this machine cannot run. */
_Noreturn void check_skip(const char *reason);

_Noreturn void check_fail(uint64_t actual, uint64_t expected, const char *text, const char *file,
                          int line);

static inline void check_equal(uint64_t actual, uint64_t expected, const char *text,
                               const char *file, int line)
{
    if (actual != expected)
        check_fail(actual, expected, text, file, line);
}

/* Seeded, and the same on every machine. */
static inline uint64_t random_below(uint64_t *seed, uint64_t limit)
{
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return (*seed >> 24) % limit;
}
