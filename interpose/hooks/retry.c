/*
 * Calls that the cache could starve, and whose arguments do not matter to the pool.
 *
 * All their arguments are integers or pointers. On x86-64 and aarch64 Linux each takes one
 * register or stack word, whether or not the function is variadic, so copying as many words as the
 * longest call has (cuLaunchKernel) forwards any of them, in any version of its ABI. The words
 * beyond a shorter call's are read from the caller's frame, and ignored.
 */
#include "interpose/hooks/retry.h"

#include "interpose/copies/stream_lock.h"
#include "interpose/hooks/stream_argument.h"
#include "interpose/reclaim/oom.h"
#include "interpose/state/launch_gate.h"
#include "interpose/state/process_entry.h"

#include <stdarg.h>

enum { WORD_COUNT = 11 };

/* A call that creates a context needs memory on a GPU where the process may have no context yet. */
static CUdevice device_named(untyped_call *const *call, const uintptr_t *words)
{
    if (call == &driver.untyped_cuCtxCreate_v2)
        return (CUdevice)words[2];
    if (call == &driver.untyped_cuCtxCreate_v3)
        return (CUdevice)words[4];
    if (call == &driver.untyped_cuCtxCreate_v4)
        return (CUdevice)words[3];
    return CU_DEVICE_INVALID;
}

/*
 * A synchronisation queues no work, and its wait for one GPU would keep the launch gate open for
 * all.
 */
static bool only_waits(untyped_call *call)
{
    return call == driver.untyped_cuStreamSynchronize ||
           call == driver.untyped_cuStreamSynchronize_ptsz;
}

static CUresult call_with(untyped_call *call, const uintptr_t *w)
{
    return call(w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7], w[8], w[9], w[10]);
}

static CUresult pass_launch_gate(untyped_call *call, const uintptr_t *words)
{
    bool has_entered = launch_gate_enter();
    CUresult result = call_with(call, words);
    launch_gate_leave(has_entered);
    return result;
}

static CUresult forward(untyped_call *const *call, const uintptr_t *words)
{
    if (only_waits(*call))
        return call_with(*call, words);
    CUstream stream = stream_argument(call, words);
    return stream ? IN_TURN(stream, pass_launch_gate(*call, words))
                  : pass_launch_gate(*call, words);
}

static bool is_start_up(untyped_call *const *call)
{
#define ENTRY(name) &driver.untyped_##name,
    static untyped_call *const *const starting[] = {STARTING_CALLS(ENTRY)};
    for (size_t i = 0; i < sizeof starting / sizeof *starting; i++)
        if (call == starting[i])
            return true;
    return false;
}

RARE static CUresult forward_timed(untyped_call *const *call, const uintptr_t *words)
{
    if (is_start_up(call))
        return TIMED_AS(STARTING, forward(call, words));
    return only_waits(*call) ? TIMED_AS(SYNCHRONISING, forward(call, words)) : forward(call, words);
}

WITHOUT_LOCK RARE static CUresult repeat(untyped_call *const *call, const uintptr_t *words,
                                         CUresult result)
{
    struct oom oom = {.kind = MEMORY_DEVICE, .device = device_named(call, words)};
    int cancellation = thread_defer_cancellation();
    while (oom_reclaim(&oom, result))
        result = forward(call, words);
    hook_finish(cancellation);
    return result;
}

WITHOUT_LOCK FLAT __attribute__((noinline)) static CUresult
call_with_retry(untyped_call *const *call, const uintptr_t *w)
{
    bind_driver();
    CUresult result = call_timer_is_on ? forward_timed(call, w) : forward(call, w);
    if (result != CUDA_SUCCESS)
        result = repeat(call, w, result);
    CUdevice device = device_named(call, w);
    if (result == CUDA_SUCCESS && device != CU_DEVICE_INVALID)
        process_entry_add_gpu(device);
    return result;
}

/* Unrolled, the loop becomes plain moves. A sanitizer would object to the caller's words. */
#define DEFINE_RETRY(name)                                                       \
    WITHOUT_LOCK __attribute__((no_sanitize("address", "thread")))               \
    CUresult retry_##name(uintptr_t first, ...)                                  \
    {                                                                            \
        uintptr_t words[WORD_COUNT] = {first};                                   \
        va_list rest;                                                            \
        va_start(rest, first);                                                   \
        _Pragma("GCC unroll 16") for (int i = 1; i < WORD_COUNT; i++) words[i] = \
            va_arg(rest, uintptr_t);                                             \
        va_end(rest);                                                            \
        return call_with_retry(&driver.untyped_##name, words);                   \
    }
RETRIED_CALLS(DEFINE_RETRY)
