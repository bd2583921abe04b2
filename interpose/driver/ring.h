/* The pinned slots through which a context's pageable copies are staged, and what they need. */
#pragma once

#include "interpose/driver/driver.h"

#include <stddef.h>

/* A GPU writes at half speed to what a core has cached, so a ring exceeds the workers' caches. */
enum { SLOT_SIZE = 256 << 10, SLOT_COUNT = 128, RING_SIZE = SLOT_SIZE * SLOT_COUNT };
enum { RING_EVENT_COUNT = 4 };

/* A zeroed ring is closed. Between copies, the GPU has no work left in an open one. */
struct ring {
    char *slots;
    CUevent events[RING_EVENT_COUNT];
};

/* Each of these two takes a `struct ring`, and works in the current context. */
CUresult ring_open(void *ring);
CUresult ring_close(void *ring);

/* Once the ring's context has been destroyed. */
void ring_forget(struct ring *ring);
