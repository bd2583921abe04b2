/* cuda.h, with every ABI that gpupool hooks declared under the name of its symbol. */
#pragma once

#include "interpose/driver/calls.h"

#define CUDA_ENABLE_DEPRECATED
#include <cuda.h>

#define EXPORT __attribute__((visibility("default")))

/* cuda.h points these names at their newest ABI, but old binaries call the old symbols. */
#undef cuCtxDestroy
#undef cuDevicePrimaryCtxRelease
#undef cuDevicePrimaryCtxReset
#undef cuDevicePrimaryCtxSetFlags
#undef cuGetProcAddress
#undef cuGraphExecUpdate
#undef cuGraphInstantiate
#undef cuIpcOpenMemHandle
#undef cuMemAdvise
#undef cuMemPrefetchAsync
#undef cuStreamBeginCapture
#undef cuStreamDestroy

__typeof__(cuCtxDestroy_v2) cuCtxDestroy;
__typeof__(cuDevicePrimaryCtxRelease_v2) cuDevicePrimaryCtxRelease;
__typeof__(cuDevicePrimaryCtxReset_v2) cuDevicePrimaryCtxReset;
__typeof__(cuDevicePrimaryCtxSetFlags_v2) cuDevicePrimaryCtxSetFlags;
__typeof__(cuIpcOpenMemHandle_v2) cuIpcOpenMemHandle;
__typeof__(cuStreamDestroy_v2) cuStreamDestroy;
CUresult cuGetProcAddress(const char *name, void **function, int version, cuuint64_t flags);
CUresult cuGraphExecUpdate(CUgraphExec executable, CUgraph graph, CUgraphNode *culprit,
                           CUgraphExecUpdateResult *verdict);
CUresult cuGraphInstantiate(CUgraphExec *out, CUgraph graph, CUgraphNode *culprit, char *log,
                            size_t log_size);
__typeof__(cuGraphInstantiate) cuGraphInstantiate_v2;
CUresult cuMemAdvise(CUdeviceptr address, size_t size, CUmem_advise advice, CUdevice device);
CUresult cuMemPrefetchAsync(CUdeviceptr address, size_t size, CUdevice device, CUstream stream);
CUresult cuStreamBeginCapture(CUstream stream);

/* A library that is built with an older header must still hook these on a newer driver. */
#if CUDA_VERSION < 12080
typedef struct {
    unsigned timeoutMs;
} CUcheckpointLockArgs;
typedef struct CUcheckpointRestoreArgs_st CUcheckpointRestoreArgs;
CUresult cuCheckpointProcessLock(int process, CUcheckpointLockArgs *arguments);
CUresult cuCheckpointProcessRestore(int process, CUcheckpointRestoreArgs *arguments);
#endif
#if CUDA_VERSION < 13000
CUresult cuCtxSynchronize_v2(CUcontext context);
CUresult cuMemSetMemPool(CUmemLocation *location, CUmemAllocationType type, CUmemoryPool pool);
#endif
#if CUDA_VERSION < 13020
typedef struct CUstreamCigCaptureParams_st CUstreamCigCaptureParams;
#endif
#if CUDA_VERSION < 13030
typedef CUresult (*CUgraphRecaptureCallback)(void *data, CUgraphNode node, ...);
#endif
CUresult cuStreamBeginRecaptureToGraph(CUstream stream, CUstreamCaptureMode mode, CUgraph graph,
                                       CUgraphRecaptureCallback callback, void *data);
CUresult cuStreamBeginCaptureToCig(CUstream stream, CUstreamCigCaptureParams *parameters);
CUresult cuStreamEndCaptureToCig(CUstream stream);
CUresult cuMemPrefetchBatchAsync(CUdeviceptr *addresses, size_t *sizes, size_t count,
                                 CUmemLocation *places, size_t *firsts, size_t place_count,
                                 unsigned long long flags, CUstream stream);
__typeof__(cuMemPrefetchBatchAsync) cuMemDiscardAndPrefetchBatchAsync;
CUresult cuMemDiscardBatchAsync(CUdeviceptr *addresses, size_t *sizes, size_t count,
                                unsigned long long flags, CUstream stream);

#define DECLARE_TWIN(unused, name) __typeof__(name) name##_ptsz;
#define DECLARE_SYNCHRONOUS_TWIN(unused, name) __typeof__(name) name##_ptds;
HOOKED_TWINS(DECLARE_TWIN, )
ASYNCHRONOUS_COPIES(DECLARE_TWIN, )
SYNCHRONOUS_COPIES(DECLARE_SYNCHRONOUS_TWIN, )

static inline void *host_pointer(uint64_t address)
{
    return (void *)(uintptr_t)address; // NOLINT(performance-no-int-to-ptr)
}
