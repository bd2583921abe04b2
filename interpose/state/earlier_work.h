/*
 * A copy or a free can spend most of its time waiting for kernels. The run in which `gpupool
 * compare` counts calls tells that time apart. Any error is left for the program's own call to
 * meet.
 */
#pragma once

#include "interpose/driver/driver.h"
#include "interpose/state/locking.h"
#include "report/call_timer.h"

/* The runs with the pool are timed as a whole, and so must wait only as they would elsewhere. */
static inline bool earlier_work_is_timed(void)
{
    return call_timer_is_on && !settings.pooling;
}

/*
 * Makes a copy's wait just ahead of it. Returns the nanoseconds, which are 0 for an idle stream or
 * in a capture.
 */
uint64_t earlier_work_await_in_stream(CUstream stream);

/*
 * Whether the context of a block of that kind is busy. A wait ahead of the free would make the
 * driver's free wait for what other threads launch meanwhile.
 */
WITHOUT_LOCK bool earlier_work_holds_up_free(enum memory_kind kind, uint64_t address);
