/* The caches of the user's other pooled processes. */
#pragma once

#include "interpose/state/locking.h"
#include "interpose/state/registry.h"

/* A bit for each GPU, by this process's numbers. */
typedef uint64_t gpu_set;

static inline gpu_set gpu_set_of(CUdevice device)
{
    return (gpu_set)1 << device;
}

#define FOR_EACH_GPU(set, name)                              \
    for (CUdevice name = 0; (name) < DEVICE_LIMIT; (name)++) \
        if ((set)&gpu_set_of(name))

#define EVERY_GPU (~(gpu_set)0)

enum answer {
    ANSWER_NONE,    /* there is no neighbour on those GPUs */
    ANSWER_EMPTY,   /* none has anything to give, or has given anything lately */
    ANSWER_GIVEN,   /* or given up on */
    ANSWER_PENDING, /* the caller can try again meanwhile, as other answers may have been enough */
};

/*
 * Asks for their caches on those GPUs, and waits a moment. A release that ended after `since`, on
 * the registry's clock, counts as an answer too.
 */
WITHOUT_LOCK enum answer neighbours_ask(gpu_set gpus, uint64_t since);

/* Waits another moment, without asking again. */
WITHOUT_LOCK enum answer neighbours_wait(gpu_set gpus);

/*
 * For a call that cannot be repeated: asks, and waits until no answer is pending. The process
 * `ignored`, unless that is 0, is not waited for.
 */
WITHOUT_LOCK void neighbours_ask_and_wait(gpu_set gpus, pid_t ignored);

struct reclaimable_total {
    size_t bytes;
    uint64_t settles_at; /* the latest of the entries' */
};

/* What neighbours_count() needs from under the lock, which its caller has just held anyway. */
struct asker {
    CUdevice device;
    CUuuid uuid; /* zero until the process has used the GPU */
    struct attachment own;
};
NEEDS_LOCK struct asker neighbours_asker(CUdevice device);

/* Adds what neighbours_ask() would bring at once on a GPU, given the driver's two figures. */
WITHOUT_LOCK void neighbours_count(const struct asker *asker, size_t free_bytes, size_t capacity,
                                   struct reclaimable_total *sum);
