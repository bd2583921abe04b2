/*
 * Which of the driver's pools serves a stream-ordered allocation. Asking about each block would add
 * half to the call, so a thread remembers the answer for calls with the same arguments.
 */
#pragma once

#include "interpose/state/context.h"

/* All that decides on the pool, within one of the state's epochs. */
struct pool_key {
    uint64_t epoch;
    context_id context; /* the thread's, or NO_CONTEXT */
    CUstream stream;
    CUmemoryPool named; /* NULL if the call takes the current pool of the stream's GPU */
};

struct ordered_pool {
    CUmemoryPool handle; /* NULL if unknown, and for a graph's memory */
    struct memory memory;
    bool is_kept; /* by retention.h: it is the default pool of the context's GPU */
};

struct ordered_pool ordered_pool_recall(const struct pool_key *key);

/* Asks the driver about the block that a call has allocated. */
WITHOUT_LOCK struct ordered_pool ordered_pool_learn(const struct pool_key *key, uint64_t address);

/* After a call that ends a pool or makes one current. Returns `result`. */
CUresult ordered_pool_forget_all(CUresult result);
