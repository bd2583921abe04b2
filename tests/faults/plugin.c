/* A library for host.c. The tests also load it stripped, and under other libraries' names. */
#include "tests/faults/fault.h"

PLUGIN_ENTRY void leak(void) __asm__("_ZN5image6Buffer4growEm");
PLUGIN_ENTRY void keep(void);
PLUGIN_ENTRY void handleCreate(void);
PLUGIN_ENTRY void freeAfterReset(void);

static void *kept;

static void free_like_a_static_destructor(void)
{
    if (kept)
        cudaFree(kept);
}

__attribute__((constructor)) static void construct(void)
{
    OK(atexit(free_like_a_static_destructor));
}

void leak(void)
{
    void *block = NULL;
    OK(cudaMalloc(&block, 2048)); /* LEAKED */
}

void keep(void)
{
    OK(cudaMalloc(&kept, 2048));
}

void handleCreate(void)
{
    void *block = NULL;
    OK(cudaMalloc(&block, 4096));
}

void freeAfterReset(void)
{
    keep();
    OK(cudaDeviceReset());
    REFUSED(cudaFree(kept));
    kept = NULL;
}
