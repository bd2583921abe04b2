/*
 * Another preloaded library, as a profiler or a quota would be: counts cuMemAlloc calls and says
 * how many at exit. It finds the driver by RTLD_NEXT, or with NEIGHBOUR_BY_HANDLE=1 by dlopen().
 * NEIGHBOUR_FAIL_EVERY=n injects out-of-memory, which the real driver cannot be told to do.
 */
#include "tests/support/functions.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static atomic_long calls;

#ifdef HOOKS_DLSYM
static void *real_dlsym(void *handle, const char *name)
{
    void *(*next)(void *, const char *) = dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.2.5");
    if (!next)
        next = dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.17");
    void *volatile address = next(handle, name); /* a tail call would hide who is asking */
    return address;
}

void *dlsym(void *handle, const char *name)
{
    return strcmp(name, "cuMemAlloc_v2") == 0 ? (void *)cuMemAlloc_v2 : real_dlsym(handle, name);
}
#else
#define real_dlsym dlsym
#endif

CUresult cuMemAlloc_v2(CUdeviceptr *address, size_t size)
{
    const char *period = getenv("NEIGHBOUR_FAIL_EVERY");
    long call = ++calls;
    if (period && call % strtol(period, NULL, 10) == 0)
        return CUDA_ERROR_OUT_OF_MEMORY;
    void *handle = getenv("NEIGHBOUR_BY_HANDLE") ? dlopen("libcuda.so.1", RTLD_NOW) : RTLD_NEXT;
    __typeof__(cuMemAlloc_v2) *next = real_dlsym(handle, "cuMemAlloc_v2");
    return next(address, size);
}

__attribute__((destructor)) static void report(void)
{
    fprintf(stderr, "neighbour saw %ld\n", calls);
}
