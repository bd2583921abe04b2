#include "tests/sim/copy_twins.h"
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
    /* The first entry that fits is chosen. */
    {.name = "cuGetProcAddress", .function = cuGetProcAddress_v2, .since = 12000},
    {.name = "cuGetProcAddress", .function = cuGetProcAddress, .since = 11030},
    {.name = "cuMemAlloc", .function = cuMemAlloc_v2, .since = 3020},
    {.name = "cuMemAlloc", .function = old_allocate, .since = 2000},
    {.name = "cuMemAdvise", .function = cuMemAdvise_v2, .since = 12020},
    {.name = "cuMemAdvise", .function = cuMemAdvise, .since = 8000},
    {.name = "cuMemPrefetchAsync", .function = cuMemPrefetchAsync_v2, .since = 12020},
    {.name = "cuMemPrefetchAsync", .function = cuMemPrefetchAsync, .since = 8000},
    {.name = "cuMemPrefetchBatchAsync", .function = cuMemPrefetchBatchAsync, .since = 13000},
    {.name = "cuMemFreeAsync", .function = cuMemFreeAsync_ptsz, .since = 11020, .per_thread = true},
    {.name = "cuStreamBeginCapture",
     .function = cuStreamBeginCapture_v2_ptsz,
     .since = 10010,
     .per_thread = true},
    {.name = "cuStreamEndCapture",
     .function = cuStreamEndCapture_ptsz,
     .since = 10000,
     .per_thread = true},
#define TWIN(called, symbol, suffix) \
    {.name = "cu" #called, .function = symbol##suffix, .since = 7000, .per_thread = true},
    COPY_TWINS(TWIN)
#define ENTRY(called, symbol) {.name = "cu" #called, .function = (symbol), .since = 2000},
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
