/*
 * For `gpupool compare`: the program's calls that allocate and free, timed as the program sees
 * them. Each process leaves its reading in a file, which only the command of the same build reads.
 */
#pragma once

#include "base/clock.h"
#include "report/findings.h"

enum direction { ALLOCATING, FREEING, DIRECTION_COUNT };

/* Of one kind of memory, over all GPUs. */
struct kind_reading {
    uint64_t calls[DIRECTION_COUNT], nanoseconds[DIRECTION_COUNT];
    uint64_t hits, too_small, too_large;
    uint64_t peak_stock, peak_held;
};

struct reading_of_process {
    struct kind_reading kinds[ALL_KIND_COUNT];
    uint64_t misuses;
    char advice[256], suggestion[256];
};

extern bool meter_is_on;
extern _Thread_local enum memory_kind meter_kind;

/* Makes a call, whose result is 0 on success. Only such calls count. */
#define METERED(kind, direction, ...)                         \
    ({                                                        \
        uint64_t began = meter_is_on ? meter_begin(kind) : 0; \
        __auto_type metered_result = __VA_ARGS__;             \
        if (began && metered_result == 0)                     \
            meter_end(direction, began);                      \
        metered_result;                                       \
    })

uint64_t meter_begin(enum memory_kind kind);
void meter_end(enum direction direction, uint64_t began);

/* One call frees several kinds, and only the block's record tells which. */
static inline void meter_correct_kind(enum memory_kind kind)
{
    meter_kind = kind;
}

/* Call it at load: the program may change its environment later. */
void meter_configure(void);

/* At exit, after report_write(). */
void meter_write(const struct report *report);

/* In the child of a fork. */
void meter_reset(void);
