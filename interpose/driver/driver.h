/* The driver's functions, as the hooks call them. */
#pragma once

#include "interpose/driver/calls.h"
#include "interpose/driver/cuda_api.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* How a call of any signature is forwarded: see retry.c. */
typedef CUresult untyped_call(uintptr_t first, ...);

/* A function that the driver lacks returns CUDA_ERROR_SHARED_OBJECT_SYMBOL_NOT_FOUND. */
struct driver {
#define TYPED(name) __typeof__(name) *(name);
#define UNTYPED(name) untyped_call *untyped_##name;
    HOOKED_CALLS(TYPED)
    PLAIN_CALLS(TYPED)
    RETRIED_CALLS(UNTYPED)
#undef TYPED
#undef UNTYPED
};

/* Where calls go: into the driver, or into a library preloaded after this one. */
extern struct driver driver;

/* The driver's own addresses, for recognising them. NULL for a function that it lacks. */
extern struct driver driver_exports;

extern atomic_bool driver_is_bound;

/* Fills both tables and reads the settings, if the process has loaded a driver. */
bool driver_bind_if_loaded(void);
void driver_load(void);

/* Every hook starts with this. */
static inline void driver_bind(void)
{
    if (!atomic_load_explicit(&driver_is_bound, memory_order_acquire))
        driver_load();
}

static inline bool driver_is_in_callback(void)
{
    CUcontext current = NULL;
    return driver.cuCtxGetCurrent(&current) == CUDA_ERROR_NOT_PERMITTED;
}

/* No allocation is ever in the first pages, and the driver treats them as it does freed memory. */
#define UNKNOWN_ADDRESS ((uint64_t)4096)
