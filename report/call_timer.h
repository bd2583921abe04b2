/*
 * The program's calls that allocate, free, start up or wait, as the program sees them. For `gpupool
 * compare` they are timed, and each process leaves its totals in a file, which only the command of
 * the same build reads. Otherwise only the allocations of some kinds are counted. Nothing here
 * takes a lock.
 */
#pragma once

#include "base/clock.h"
#include "report/findings.h"

/* Mapping virtual memory makes no allocation, but its time belongs with theirs. */
enum direction { ALLOCATING, FREEING, DIRECTION_COUNT, MAPPING = DIRECTION_COUNT };

/* The last two are a part of the time of copies and of frees too. */
enum activity { STARTING, SYNCHRONISING, WAITING_IN_COPIES, FREEING_WHILE_BUSY, ACTIVITY_COUNT };

/* Of one kind of memory, over all GPUs. */
struct kind_totals {
    uint64_t calls[DIRECTION_COUNT], nanoseconds[DIRECTION_COUNT];
    uint64_t hits, too_small, too_large;
    uint64_t peak_stock, peak_held;
};

struct process_totals {
    struct kind_totals kinds[ALL_KIND_COUNT];
    struct copy_stats copies;
    uint64_t activities[ACTIVITY_COUNT]; /* nanoseconds */
    uint64_t misuses;
    char advice[256], suggestion[256];
};

extern bool call_timer_is_on;
extern _Thread_local enum memory_kind call_timer_kind;

/* Makes a call, whose result is 0 on success. Only such calls count. */
#define TIMED(kind, direction, ...)                                             \
    ({                                                                          \
        uint64_t began = call_timer_is_on ? call_timer_begin(kind) : 0;         \
        __auto_type timed_result = __VA_ARGS__;                                 \
        if (timed_result == 0 &&                                                \
            (began || ((direction) == ALLOCATING && kinds[kind].counts_calls))) \
            call_timer_end(kind, direction, began);                             \
        timed_result;                                                           \
    })

uint64_t call_timer_begin(enum memory_kind kind);
void call_timer_end(enum memory_kind kind, enum direction direction, uint64_t began);

/* Makes a call, and adds its time to an activity's whether or not it succeeds. */
#define TIMED_AS(activity, ...)                                      \
    ({                                                               \
        uint64_t began = call_timer_is_on ? clock_nanoseconds() : 0; \
        __auto_type timed_result = __VA_ARGS__;                      \
        if (began)                                                   \
            call_timer_add(activity, clock_nanoseconds() - began);   \
        timed_result;                                                \
    })

void call_timer_add(enum activity activity, uint64_t nanoseconds);

/* The calls so far that have allocated; 0 for a kind that does not count them. */
uint64_t call_timer_allocations(enum memory_kind kind);

/* One call frees several kinds, and only the block's record tells which. */
static inline void call_timer_correct_kind(enum memory_kind kind)
{
    call_timer_kind = kind;
}

/* Runs at load, as the program may change its environment later. */
void call_timer_configure(void);

/* At exit, after report_write(). */
void call_timer_write(const struct report *report);
