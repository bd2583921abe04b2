/*
 * More of calls.h's retried calls. The driver makes a thread's own default stream in whichever call
 * first uses it, and that takes device memory.
 */
#pragma once

/* A call and its twin for the per-thread stream. Pasting keeps cuda.h from renaming the first. */
#define TWINS(X, name, ...) X(name##__VA_ARGS__) X(name##_ptsz)

#define STREAM_CALLS(X)                       \
    TWINS(X, cuEventRecord)                   \
    TWINS(X, cuEventRecordWithFlags)          \
    TWINS(X, cuFabricCpyBatchAsync)           \
    TWINS(X, cuGraphicsUnmapResources)        \
    TWINS(X, cuLaunchHostFunc)                \
    TWINS(X, cuLaunchHostFunc_v2)             \
    TWINS(X, cuMemBatchDecompressAsync)       \
    TWINS(X, cuMemcpy3DBatchAsync)            \
    TWINS(X, cuMemcpy3DBatchAsync_v2)         \
    TWINS(X, cuMemcpy3DPeerAsync)             \
    X(cuMemcpy3DPeer_ptds)                    \
    TWINS(X, cuMemcpy3DWithAttributesAsync)   \
    X(cuMemcpyAtoA_v2_ptds)                   \
    X(cuMemcpyAtoD_v2_ptds)                   \
    TWINS(X, cuMemcpyBatchAsync)              \
    TWINS(X, cuMemcpyBatchAsync_v2)           \
    X(cuMemcpyDtoA_v2_ptds)                   \
    TWINS(X, cuMemcpyDtoDAsync_v2)            \
    X(cuMemcpyDtoD_v2_ptds)                   \
    TWINS(X, cuMemcpyPeerAsync)               \
    X(cuMemcpyPeer_ptds)                      \
    TWINS(X, cuMemcpyWithAttributesAsync)     \
    TWINS(X, cuMemsetD16Async)                \
    X(cuMemsetD16_v2_ptds)                    \
    TWINS(X, cuMemsetD2D16Async)              \
    X(cuMemsetD2D16_v2_ptds)                  \
    TWINS(X, cuMemsetD2D32Async)              \
    X(cuMemsetD2D32_v2_ptds)                  \
    TWINS(X, cuMemsetD2D8Async)               \
    X(cuMemsetD2D8_v2_ptds)                   \
    TWINS(X, cuMemsetD32Async)                \
    X(cuMemsetD32_v2_ptds)                    \
    TWINS(X, cuMemsetD8Async)                 \
    X(cuMemsetD8_v2_ptds)                     \
    TWINS(X, cuSignalExternalSemaphoresAsync) \
    TWINS(X, cuStreamAddCallback)             \
    TWINS(X, cuStreamBatchMemOp)              \
    TWINS(X, cuStreamBatchMemOp_v2)           \
    TWINS(X, cuStreamGetAttribute)            \
    TWINS(X, cuStreamGetCaptureInfo)          \
    TWINS(X, cuStreamGetCaptureInfo_v2)       \
    TWINS(X, cuStreamGetCaptureInfo_v3)       \
    TWINS(X, cuStreamGetCtx)                  \
    TWINS(X, cuStreamGetCtx_v2)               \
    TWINS(X, cuStreamGetDevResource)          \
    TWINS(X, cuStreamGetDevice)               \
    TWINS(X, cuStreamGetFlags)                \
    TWINS(X, cuStreamGetPriority)             \
    TWINS(X, cuStreamIsCapturing)             \
    TWINS(X, cuStreamQuery)                   \
    TWINS(X, cuStreamSynchronize)             \
    TWINS(X, cuStreamWaitEvent)               \
    TWINS(X, cuStreamWaitValue32)             \
    TWINS(X, cuStreamWaitValue32_v2)          \
    TWINS(X, cuStreamWaitValue64)             \
    TWINS(X, cuStreamWaitValue64_v2)          \
    TWINS(X, cuStreamWriteValue32)            \
    TWINS(X, cuStreamWriteValue32_v2)         \
    TWINS(X, cuStreamWriteValue64)            \
    TWINS(X, cuStreamWriteValue64_v2)         \
    TWINS(X, cuWaitExternalSemaphoresAsync)
