/*
 * Threads that wait at once slow each other down tenfold, and any wait that begins after a
 * free serves it as well as its own. So one thread waits, and those that arrive meanwhile share the
 * next. If the GPU is busy they soon go their own ways, rather than sit through two long waits.
 */
#pragma once

#include "base/thread.h"
#include "interpose/driver/cuda_api.h"

#include <stdatomic.h>

/* In thread_relax() calls: several waits on an idle GPU, and little beside one on a busy GPU. */
enum { SHARED_WAIT_SPINS = 256 };

/* A zeroed shared wait is ready for use, and needs no lock. */
struct shared_wait {
    _Atomic uint64_t turn; /* counts each beginning and end, and so is odd during a wait */
    _Atomic uint64_t done; /* the turn of the last that succeeded */
};

/* Succeeds once a call of `wait` that began after this one has. Errors are not shared. */
static inline CUresult shared_wait_join(struct shared_wait *shared, CUresult (*wait)(void *),
                                        void *argument)
{
    uint64_t arrival = shared->turn;
    for (int i = 0; i < SHARED_WAIT_SPINS && shared->done <= arrival; i++) {
        uint64_t turn = shared->turn;
        if (turn % 2 == 0 && atomic_compare_exchange_strong(&shared->turn, &turn, turn + 1)) {
            CUresult result = wait(argument);
            if (result == CUDA_SUCCESS)
                atomic_store_explicit(&shared->done, turn + 1, memory_order_release);
            atomic_store_explicit(&shared->turn, turn + 2, memory_order_release);
            return result;
        }
        thread_relax();
    }
    return shared->done > arrival ? CUDA_SUCCESS : wait(argument);
}
