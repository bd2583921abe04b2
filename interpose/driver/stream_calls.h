/*
 * More of calls.h's retried calls. The driver makes a thread's own default stream in whichever call
 * first uses it, and that takes device memory. Most of these calls must also follow a staged copy.
 */
#pragma once

/* A call and its twin for the per-thread stream. Pasting keeps cuda.h from renaming the first. */
#define TWINS(X, name, ...) X(name##__VA_ARGS__) X(name##_ptsz)

#define SYNCHRONOUS_TWINS(X, name) X(name) X(name##_ptds)
#define TWINS_AT(X, name, argument, ...) X(name##__VA_ARGS__) X(name##_ptsz)

#define STREAM_CALLS(X)                             \
    ORDERED_CALLS(TWINS_AT, X)                      \
    ORDERED_SYNCHRONOUS_CALLS(SYNCHRONOUS_TWINS, X) \
    TWINS(X, cuStreamGetAttribute)                  \
    TWINS(X, cuStreamGetCaptureInfo)                \
    TWINS(X, cuStreamGetCaptureInfo_v2)             \
    TWINS(X, cuStreamGetCaptureInfo_v3)             \
    TWINS(X, cuStreamGetCtx)                        \
    TWINS(X, cuStreamGetCtx_v2)                     \
    TWINS(X, cuStreamGetDevResource)                \
    TWINS(X, cuStreamGetDevice)                     \
    TWINS(X, cuStreamGetFlags)                      \
    TWINS(X, cuStreamGetPriority)                   \
    TWINS(X, cuStreamIsCapturing)                   \
    TWINS(X, cuStreamQuery)                         \
    TWINS(X, cuStreamSynchronize)

/* These take their turn in a stream, which is the argument with that number, counted from 0. */
#define ORDERED_CALLS(EACH, X)                  \
    EACH(X, cuEventRecord, 1)                   \
    EACH(X, cuEventRecordWithFlags, 1)          \
    EACH(X, cuFabricCpyBatchAsync, 3)           \
    EACH(X, cuGraphUpload, 1)                   \
    EACH(X, cuGraphicsMapResources, 2)          \
    EACH(X, cuGraphicsUnmapResources, 2)        \
    EACH(X, cuLaunchCooperativeKernel, 8)       \
    EACH(X, cuLaunchHostFunc, 0)                \
    EACH(X, cuLaunchHostFunc_v2, 0)             \
    EACH(X, cuLaunchKernel, 8)                  \
    EACH(X, cuLaunchKernelEx, IN_LAUNCH_CONFIG) \
    EACH(X, cuMemBatchDecompressAsync, 4)       \
    EACH(X, cuMemMapArrayAsync, 2)              \
    EACH(X, cuMemcpy3DBatchAsync, 4)            \
    EACH(X, cuMemcpy3DBatchAsync_v2, 3)         \
    EACH(X, cuMemcpy3DPeerAsync, 1)             \
    EACH(X, cuMemcpy3DWithAttributesAsync, 2)   \
    EACH(X, cuMemcpyBatchAsync, 8)              \
    EACH(X, cuMemcpyBatchAsync_v2, 7)           \
    EACH(X, cuMemcpyDtoDAsync_v2, 3)            \
    EACH(X, cuMemcpyPeerAsync, 5)               \
    EACH(X, cuMemcpyWithAttributesAsync, 4)     \
    EACH(X, cuMemsetD16Async, 3)                \
    EACH(X, cuMemsetD2D16Async, 5)              \
    EACH(X, cuMemsetD2D32Async, 5)              \
    EACH(X, cuMemsetD2D8Async, 5)               \
    EACH(X, cuMemsetD32Async, 3)                \
    EACH(X, cuMemsetD8Async, 3)                 \
    EACH(X, cuSignalExternalSemaphoresAsync, 3) \
    EACH(X, cuStreamAddCallback, 0)             \
    EACH(X, cuStreamBatchMemOp, 0)              \
    EACH(X, cuStreamBatchMemOp_v2, 0)           \
    EACH(X, cuStreamWaitEvent, 0)               \
    EACH(X, cuStreamWaitValue32, 0)             \
    EACH(X, cuStreamWaitValue32_v2, 0)          \
    EACH(X, cuStreamWaitValue64, 0)             \
    EACH(X, cuStreamWaitValue64_v2, 0)          \
    EACH(X, cuStreamWriteValue32, 0)            \
    EACH(X, cuStreamWriteValue32_v2, 0)         \
    EACH(X, cuStreamWriteValue64, 0)            \
    EACH(X, cuStreamWriteValue64_v2, 0)         \
    EACH(X, cuWaitExternalSemaphoresAsync, 3)

/* These take their turn in the default stream. */
#define ORDERED_SYNCHRONOUS_CALLS(EACH, X) \
    EACH(X, cuMemcpy3DPeer)                \
    EACH(X, cuMemcpyAtoA_v2)               \
    EACH(X, cuMemcpyAtoD_v2)               \
    EACH(X, cuMemcpyDtoA_v2)               \
    EACH(X, cuMemcpyDtoD_v2)               \
    EACH(X, cuMemcpyPeer)                  \
    EACH(X, cuMemsetD16_v2)                \
    EACH(X, cuMemsetD2D16_v2)              \
    EACH(X, cuMemsetD2D32_v2)              \
    EACH(X, cuMemsetD2D8_v2)               \
    EACH(X, cuMemsetD32_v2)                \
    EACH(X, cuMemsetD8_v2)
