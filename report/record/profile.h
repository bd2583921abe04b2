/* GPUPOOL_PROFILE: figures for each call stack. One thread at a time, in the order of events. */
#pragma once

#include "base/clock.h"
#include "report/record/copy_direction.h"
#include "report/record/event.h"
#include "report/record/timeline.h"

/*
 * Beyond so many pairs of a stack and a memory, new ones share a sample that has no stack. Copies
 * may have as many again.
 */
enum { SAMPLE_LIMIT = 20000 };

#define SHORT_LIFE (100 * MILLISECOND)

enum measure {
    PEAK_BYTES,
    PEAK_BLOCKS,
    ALLOCATIONS,
    ALLOCATED_BYTES,
    SHORT_LIVED,
    CALL_TIME,
    LEFT_BYTES, /* those that went with a context too */
    LEFT_BLOCKS,
    COPIES,
    COPIED_BYTES,
    COPY_TIME,
    MEASURE_COUNT
};

/* Of allocations, which have a memory; or of copies, which have a direction and are in no space. */
struct sample {
    struct stack *stack;
    struct memory memory;
    enum copy_direction direction;
    unsigned is_copy; /* a bool would leave padding in the key */
    uint64_t values[MEASURE_COUNT];
};

/* All kinds of memory on one GPU, or on the host. Each has its own peak. */
struct space {
    size_t peak_bytes;
    uint64_t peak_time;
    uint64_t peaks; /* how many times the peak has been raised */
    bool knows_unexplained;
    size_t unexplained; /* the most that the process was seen to use of the card besides */
    /* A kind's series includes the kinds before it, so that their peaks stack up to the total's. */
    struct timeline timeline;
};

static inline size_t bytes_of_kind(const struct levels *levels, enum memory_kind kind)
{
    return levels->of[kind] - (kind > 0 ? levels->of[kind - 1] : 0);
}

enum { HOST_SPACE = DEVICE_LIMIT, SPACE_COUNT };

static inline size_t space_of(struct memory memory)
{
    return kinds[memory.kind].is_on_gpu ? (size_t)memory.device : HOST_SPACE;
}

/* A copy of the figures so far. */
struct profile {
    bool at_exit;
    bool is_crowded; /* SAMPLE_LIMIT was reached */
    bool incomplete; /* the host ran out of memory */
    uint64_t duration;
    size_t count;
    struct sample *samples;
    struct space *spaces[SPACE_COUNT]; /* NULL for those that were not used */
};

/* For timing a call only if it is profiled. */
static inline uint64_t profile_clock(void)
{
    return profile_is_on() ? clock_nanoseconds() : 0;
}

void profile_note(const struct event *event);
void profile_note_copy(struct stack *stack, enum copy_direction direction, size_t size,
                       uint64_t nanoseconds);

/* The process uses so much of a GPU now, apart from what gpupool has cached. */
void profile_note_card(int device, size_t bytes);

/* False, with nothing to discard, if nothing was allocated or copied. */
bool profile_copy(struct profile *profile);
void profile_discard(struct profile *profile);

/* From any thread. Whether this very process has a profile: the child of a vfork has not. */
bool profile_has_begun(void);
