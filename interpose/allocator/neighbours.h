/* The caches of the user's other pooled processes. Call these without the lock. */
#pragma once

#include "interpose/state/board.h"

/* A bit for each GPU, by this process's numbers. */
typedef uint64_t gpu_set;

static inline gpu_set gpu_set_of(CUdevice device)
{
    return (gpu_set)1 << device;
}

#define FOR_EACH_GPU(set, name)                              \
    for (CUdevice name = 0; (name) < DEVICE_LIMIT; (name)++) \
        if ((set)&gpu_set_of(name))

/*
 * Asks the neighbours on those GPUs for their caches there, and for their pinned ones if
 * `wants_host`. Waits a moment for the answers, and returns whether there are neighbours at all.
 */
bool neighbours_ask(gpu_set gpus, bool wants_host);

struct credit {
    size_t bytes;
    uint64_t settles_at; /* the latest of the notices' */
};

/* Adds what neighbours_ask() would bring on one GPU, which has `capacity` bytes. */
void neighbours_count(CUdevice device, bool wants_host, size_t capacity, struct credit *credit);
