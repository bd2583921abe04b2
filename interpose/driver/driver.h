/* The driver's functions, as the hooks call them. */
#pragma once

#include "interpose/driver/calls.h"
#include "interpose/driver/cuda_api.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* Only for forwarding a call of the program's: see hooks/retry.c. */
typedef CUresult untyped_call(uintptr_t first, ...);

struct driver {
#define TYPED(name) __typeof__(name) *(name);
#define UNTYPED(name) untyped_call *untyped_##name;
    HOOKED_CALLS(TYPED)
    RETRIED_CALLS(UNTYPED)
    PLAIN_CALLS(TYPED)
#undef TYPED
#undef UNTYPED
};

/* Where calls go: into the driver, or into a library preloaded after this one. Never NULL. */
extern struct driver driver;

/* The driver's own addresses, for recognising them. NULL for a function that it lacks. */
extern struct driver driver_exports;

/* Set once both tables are filled and the settings are read. */
extern atomic_bool driver_is_bound;

/* The name of each member of the tables, in their order. It ends with NULL. */
extern const char *const driver_names[];

void *driver_get(const struct driver *table, size_t member);
void driver_set(struct driver *table, size_t member, void *address);

CUresult driver_lacks_the_call(void);

static inline bool driver_is_in_callback(void)
{
    CUcontext current = NULL;
    return driver.cuCtxGetCurrent(&current) == CUDA_ERROR_NOT_PERMITTED;
}

/* No allocation is ever in the first pages, and the driver treats them as it does freed memory. */
#define UNKNOWN_ADDRESS ((uint64_t)4096)
