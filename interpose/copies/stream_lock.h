/*
 * The driver's copy of pageable memory locks its stream. Until it is over, other threads queue
 * nothing there, nor in a stream that is ordered with it through the legacy one. A staged copy is
 * many of the driver's, so it needs this lock, or a kernel could see half of the data.
 */
#pragma once

#include "interpose/driver/cuda_api.h"

#include <stdbool.h>
#include <stdint.h>

/*
 * One staged copy at a time has the lock. Taking it fails, almost at once, if another has it or if
 * a call is queueing work that it would have to hold back. No stream here is NULL.
 */
bool stream_lock_take(CUstream stream);
void stream_lock_drop(void);

/* Around a call that queues work. Entering waits for a staged copy that the work must follow. */
void stream_lock_enter(CUstream stream);
void stream_lock_leave(CUstream stream);

/*
 * The driver's copy also keeps its stream from being destroyed, and its context's memory from being
 * freed. A free that came between the pieces would hold the rest back while any kernel runs.
 */
void stream_lock_before_destroying(CUstream stream);
void stream_lock_before_freeing(uint64_t address);
void stream_lock_before_freeing_array(void);

#define IN_TURN(stream, ...)                   \
    ({                                         \
        CUstream entered = stream;             \
        stream_lock_enter(entered);            \
        CUresult result_in_turn = __VA_ARGS__; \
        stream_lock_leave(entered);            \
        result_in_turn;                        \
    })
