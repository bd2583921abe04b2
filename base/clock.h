/* The time, in nanoseconds. */
#pragma once

#include <stdint.h>
#include <time.h>

#define MICROSECOND UINT64_C(1000)
#define MILLISECOND (1000 * MICROSECOND)
#define SECOND (1000 * MILLISECOND)

static inline uint64_t nanoseconds_of(struct timespec time)
{
    return (uint64_t)time.tv_sec * SECOND + (uint64_t)time.tv_nsec;
}

static inline uint64_t clock_read(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return nanoseconds_of(time);
}

static inline uint64_t clock_nanoseconds(void)
{
    return clock_read(CLOCK_MONOTONIC);
}

/* Up to some milliseconds behind clock_nanoseconds(), for a quarter of the cost. */
static inline uint64_t clock_roughly(void)
{
    return clock_read(CLOCK_MONOTONIC_COARSE);
}

/* When a task that began at `start` is next due, if it may take 1% of the time. */
static inline uint64_t clock_next_due(uint64_t start, uint64_t longest_pause)
{
    uint64_t pause = 100 * (clock_nanoseconds() - start);
    return start + (pause < longest_pause ? pause : longest_pause);
}

static inline struct timespec timespec_of(uint64_t time)
{
    return (struct timespec){.tv_sec = (time_t)(time / SECOND), .tv_nsec = (long)(time % SECOND)};
}

/* On the clock that the timed pthread calls use. */
static inline struct timespec deadline_after(uint64_t timeout)
{
    return timespec_of(clock_read(CLOCK_REALTIME) + timeout);
}
