#include "interpose/state/earlier_work.h"

#include "interpose/state/closing.h"
#include "interpose/state/live.h"
#include "interpose/state/wait.h"

/* A query would invalidate the stream's capture. */
static bool is_busy(CUstream stream)
{
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    return driver.cuStreamIsCapturing(stream, &status) == CUDA_SUCCESS &&
           status == CU_STREAM_CAPTURE_STATUS_NONE &&
           driver.cuStreamQuery(stream) == CUDA_ERROR_NOT_READY;
}

/* Polling alone might never end, as other threads can keep the stream busy. */
static uint64_t await_busy(CUstream stream)
{
    uint64_t began = clock_nanoseconds();
    while (is_busy(stream)) {
        if (clock_nanoseconds() - began > EARLIER_WORK_POLLING) {
            marker_await_stream(stream);
            break;
        }
    }
    return clock_nanoseconds() - began;
}

uint64_t earlier_work_await_in_stream(CUstream stream)
{
    CUstreamCaptureMode mode = current_relax_capture();
    uint64_t waited = is_busy(stream) ? await_busy(stream) : 0;
    current_restore_capture(mode);
    return waited;
}

bool earlier_work_holds_up_free(enum memory_kind kind, uint64_t address)
{
    if (!address || driver_is_in_callback() || !state_lock_if_safe())
        return false;
    closing_await_range(address, 1);
    const struct block *block = live_pooled_at(address);
    bool is_held_up = block && block_heap(block)->account->memory.kind == kind &&
                      !state_bypasses_pool() && wait_is_needed(block_heap(block)->context);
    state_unlock();
    return is_held_up;
}
