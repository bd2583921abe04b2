/* The time, and limits on waiting. */
#pragma once

#include <stdint.h>
#include <time.h>

enum { SECOND = 1000000000 };

static inline uint64_t clock_nanoseconds(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (uint64_t)time.tv_sec * SECOND + (uint64_t)time.tv_nsec;
}

/* On the clock that the timed pthread calls use. */
static inline struct timespec deadline_in(int seconds)
{
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += seconds;
    return deadline;
}
