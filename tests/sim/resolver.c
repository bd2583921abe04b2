#include "tests/sim/sim.h"

#include <stdlib.h>
#include <string.h>

/* Stands for the 32-bit cuMemAlloc. */
static CUresult old_allocate(void)
{
    return CUDA_ERROR_INVALID_CONTEXT;
}

static CUresult future_begin_capture(CUstream stream, CUstreamCaptureMode mode)
{
    return cuStreamBeginCapture_v2(stream, mode);
}

static const struct entry {
    const char *name;
    void *function;
    int since;
    bool per_thread;
} entries[] = {
    /* The first that fits is chosen. */
    {"cuGetProcAddress", cuGetProcAddress_v2, 12000, false},
    {"cuGetProcAddress", cuGetProcAddress, 11030, false},
    {"cuMemAlloc", cuMemAlloc_v2, 3020, false},
    {"cuMemAlloc", old_allocate, 2000, false},
    {"cuMemAdvise", cuMemAdvise_v2, 12020, false},
    {"cuMemAdvise", cuMemAdvise, 8000, false},
    {"cuMemPrefetchAsync", cuMemPrefetchAsync_v2, 12020, false},
    {"cuMemPrefetchAsync", cuMemPrefetchAsync, 8000, false},
    {"cuMemPrefetchBatchAsync", cuMemPrefetchBatchAsync, 13000, false},
    {"cuMemFreeAsync", cuMemFreeAsync_ptsz, 11020, true},
    {"cuStreamBeginCapture", cuStreamBeginCapture_v2_ptsz, 10010, true},
    {"cuStreamEndCapture", cuStreamEndCapture_ptsz, 10000, true},
#define ENTRY(name, symbol) {"cu" #name, symbol, 2000, false},
    TEST_FUNCTIONS(ENTRY)};

static void *resolve(const char *name, int version, cuuint64_t flags)
{
    if (getenv("SIM_NEW_CAPTURE_ABI") && strcmp(name, "cuStreamBeginCapture") == 0)
        return future_begin_capture;
    for (size_t i = 0; i < sizeof entries / sizeof *entries; i++)
        if (strcmp(entries[i].name, name) == 0 && version >= entries[i].since &&
            (!entries[i].per_thread || flags == CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM))
            return entries[i].function;
    return NULL;
}

EXPORT CUresult cuGetProcAddress(const char *name, void **function, int version, cuuint64_t flags)
{
    *function = resolve(name, version, flags);
    return *function ? CUDA_SUCCESS : CUDA_ERROR_NOT_FOUND;
}

EXPORT CUresult cuGetProcAddress_v2(const char *name, void **function, int version,
                                    cuuint64_t flags, CUdriverProcAddressQueryResult *status)
{
    *function = resolve(name, version, flags);
    if (status)
        *status = *function ? CU_GET_PROC_ADDRESS_SUCCESS : CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;
    return CUDA_SUCCESS;
}
