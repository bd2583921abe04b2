/* The driver's functions, as the hooks call them. */
#pragma once

#include "interpose/driver/cuda_api.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* Only for forwarding a call of the program's: see hooks/retry.c. */
typedef CUresult untyped_call(uintptr_t first, ...);

#define ALL_CALLS(TYPED, UNTYPED) HOOKED_CALLS(TYPED) RETRIED_CALLS(UNTYPED) PLAIN_CALLS(TYPED)
#define TYPED_MEMBER(name) __typeof__(name) *(name);
#define UNTYPED_MEMBER(name) untyped_call *untyped_##name;
#define ONE_CHARACTER(name) "."
enum { CALL_COUNT = sizeof ALL_CALLS(ONE_CHARACTER, ONE_CHARACTER) - 1 };

union driver {
    struct {
        ALL_CALLS(TYPED_MEMBER, UNTYPED_MEMBER)
    };
    void *addresses[CALL_COUNT]; /* in the order of driver_names */
};

/* Where calls go: into the driver, or into a library preloaded after this one. Never NULL. */
extern union driver driver;

/* The driver's own addresses, for recognising them. NULL for a function that it lacks. */
extern union driver driver_exports;

/* Set once both tables are filled and the settings are read. */
extern atomic_bool driver_is_bound;

extern const char *const driver_names[CALL_COUNT];

CUresult driver_lacks_the_call(void);

static inline bool driver_is_in_callback(void)
{
    CUcontext current = NULL;
    return driver.cuCtxGetCurrent(&current) == CUDA_ERROR_NOT_PERMITTED;
}

/* No allocation is ever in the first pages, and the driver treats them as it does freed memory. */
#define UNKNOWN_ADDRESS ((uint64_t)4096)
