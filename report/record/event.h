/*
 * What has happened to a block. The statistics, the trace, the leak report and the profile all read
 * these events, in the same order. A block that has a parent lies inside another block's memory, so
 * a reader that adds up bytes leaves it out.
 */
#pragma once

#include "pool/account.h"
#include "report/record/block_info.h"

enum event_type {
    ALLOCATED_FROM_CACHE,
    ALLOCATED_BY_DRIVER,
    ALLOCATED_PAST_CACHE, /* by the driver, whatever the settings */

    FREED,             /* after a wait: the pool's, or the driver's */
    FREED_DEFERRED,    /* before the GPU has caught up */
    FREED_IN_STREAM,   /* once a stream gets that far */
    FREED_PAST_CACHE,  /* by the driver, whatever the settings */
    FREED_LATE,        /* in vain, as the driver has shut down */
    FREED_AFTER_RESET, /* by the driver, which has also destroyed the context since */

    /* The block was live when its context went. */
    LOST_BY_RELEASE, /* of the primary context, which is how the runtime ends */
    LOST_BY_RESET,   /* or by a destroy: the program can mean either as a free */
};

struct event {
    enum event_type type;
    struct block_info block;
    struct account *account; /* that counts the block; or NULL */

    /* For an allocation. */
    uint64_t nanoseconds;          /* that the call took, if it is profiled */
    const struct segment *segment; /* NULL if the block is in no pool */
    uint64_t context;              /* its ID, if the block has an account but no segment */
};

static inline bool event_is_allocation(const struct event *event)
{
    return event->type < FREED;
}

static inline bool event_is_free(const struct event *event)
{
    return event->type >= FREED && event->type < LOST_BY_RELEASE;
}

static inline bool event_is_loss(const struct event *event)
{
    return event->type == LOST_BY_RELEASE || event->type == LOST_BY_RESET;
}
