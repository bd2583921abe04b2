/* Finding the driver's functions, which comes before any hook's work. */
#pragma once

#include "base/thread.h"
#include "interpose/allocator/exiting.h"
#include "interpose/driver/driver.h"
#include "interpose/state/state.h"
#include "report/call_timer.h"
#include "report/record/trace.h"

/* Defines an exported function of the driver's, whose result is the last argument. */
#define BARE_HOOK(name, parameters, ...)         \
    WITHOUT_LOCK EXPORT CUresult name parameters \
    {                                            \
        bind_driver();                           \
        return __VA_ARGS__;                      \
    }

/* For a hook that can take the lock: a thread cancelled in it would leave claims behind. */
#define HOOK(name, parameters, ...)                               \
    BARE_HOOK(name, parameters, ({                                \
                  int cancellation = thread_defer_cancellation(); \
                  CUresult hook_result = __VA_ARGS__;             \
                  hook_finish(cancellation);                      \
                  hook_result;                                    \
              }))

/* The process may begin to exit while a thread waits for its turn to write the trace. */
static inline void hook_finish(int cancellation)
{
    if (settings.trace[0] && !state_is_interrupted() && trace_flush())
        exiting_pause();
    thread_restore_cancellation(cancellation);
}

/* For a call that allocates or frees that kind of memory. */
#define ALLOCATION_HOOK(kind, name, parameters, ...) \
    HOOK(name, parameters, TIMED(kind, ALLOCATING, __VA_ARGS__))
#define FREE_HOOK(kind, name, parameters, ...) \
    HOOK(name, parameters, TIMED(kind, FREEING, __VA_ARGS__))

/* Hooks a call and its _ptsz twin, in which a NULL `stream` is the thread's own. */
#define TWIN_HOOKS(AROUND, name, parameters, arguments)           \
    HOOK(name, parameters, AROUND(stream, driver.name arguments)) \
    HOOK(name##_ptsz, parameters,                                 \
         AROUND(stream ?: CU_STREAM_PER_THREAD, driver.name##_ptsz arguments))

/* Fills the driver's tables and reads the settings, if the process has loaded a driver. */
bool bind_if_loaded(void);
bool bind_with(int dlopen_flags);

/* No driver is loaded yet when a hook stands in front of a lazy-loading stub. */
static inline void bind_driver(void)
{
    if (!atomic_load_explicit(&driver_is_bound, memory_order_acquire))
        bind_with(0);
}
