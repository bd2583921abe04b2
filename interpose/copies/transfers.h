/* The part of a staged copy that the GPU does, between the slots and its own memory. */
#pragma once

#include "interpose/copies/plan.h"
#include "interpose/driver/ring.h"

struct transfers {
    const struct plan *plan;
    const struct ring *ring;
    size_t begun, done;    /* offsets */
    size_t queued, passed; /* counts; the ring has an event for each of those between */
    size_t ends[RING_EVENT_COUNT];
};

static inline bool transfers_can_queue(const struct transfers *transfers)
{
    return transfers->queued - transfers->passed < RING_EVENT_COUNT;
}

/* Queues the offsets from `begun` up to `end`. */
bool transfers_queue(struct transfers *transfers, size_t end, const char *slots);

/* Each of these moves `done` on, and is false if the driver reports an error. */
bool transfers_poll(struct transfers *transfers);
bool transfers_await_oldest(struct transfers *transfers);
