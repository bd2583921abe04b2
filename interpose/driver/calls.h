/* The driver functions that gpupool knows, by symbol name. Each table of them derives from here. */
#pragma once

#include "interpose/driver/stream_calls.h"

/* Hooked by hand. */
#define HOOKED_CALLS(X) ESSENTIAL_CALLS(X) COPY_CALLS(X) TIMED_CALLS(X)

/* These make, describe or end recorded memory and streams, or forbid a wait. */
#define ESSENTIAL_CALLS(X)            \
    HOOKED_TWINS(TWINS, X)            \
    X(cuGetProcAddress)               \
    X(cuGetProcAddress_v2)            \
    X(cuMemAlloc_v2)                  \
    X(cuMemAllocPitch_v2)             \
    X(cuMemAllocHost_v2)              \
    X(cuMemHostAlloc)                 \
    X(cuMemFree_v2)                   \
    X(cuMemFreeHost)                  \
    X(cuMemHostRegister_v2)           \
    X(cuMemHostUnregister)            \
    X(cuMemGetAddressRange_v2)        \
    X(cuMemHostGetFlags)              \
    X(cuMemHostGetDevicePointer_v2)   \
    X(cuPointerGetAttribute)          \
    X(cuPointerGetAttributes)         \
    X(cuPointerSetAttribute)          \
    X(cuIpcGetMemHandle)              \
    X(cuMemGetHandleForAddressRange)  \
    X(cuStreamCreate)                 \
    X(cuStreamCreateWithPriority)     \
    X(cuStreamDestroy)                \
    X(cuStreamDestroy_v2)             \
    X(cuCtxGetCurrent)                \
    X(cuCtxSetFlags)                  \
    X(cuCtxDestroy)                   \
    X(cuCtxDestroy_v2)                \
    X(cuCtxDetach)                    \
    X(cuGreenCtxCreate)               \
    X(cuGreenCtxDestroy)              \
    X(cuDevicePrimaryCtxRetain)       \
    X(cuDevicePrimaryCtxSetFlags)     \
    X(cuDevicePrimaryCtxSetFlags_v2)  \
    X(cuDevicePrimaryCtxReset)        \
    X(cuDevicePrimaryCtxReset_v2)     \
    X(cuDevicePrimaryCtxRelease)      \
    X(cuDevicePrimaryCtxRelease_v2)   \
    X(cuCtxEnablePeerAccess)          \
    X(cuCtxDisablePeerAccess)         \
    X(cuMemGetInfo_v2)                \
    X(cuMemAllocManaged)              \
    X(cuMemAdvise)                    \
    X(cuMemAdvise_v2)                 \
    X(cuArrayCreate_v2)               \
    X(cuArray3DCreate_v2)             \
    X(cuArrayDestroy)                 \
    X(cuMipmappedArrayCreate)         \
    X(cuMipmappedArrayDestroy)        \
    X(cuMemCreate)                    \
    X(cuMemRetainAllocationHandle)    \
    X(cuMemRelease)                   \
    X(cuMemMap)                       \
    X(cuMemUnmap)                     \
    X(cuMemPoolGetAttribute)          \
    X(cuMemPoolTrimTo)                \
    X(cuMemPoolSetAttribute)          \
    X(cuMemPoolDestroy)               \
    X(cuDeviceSetMemPool)             \
    X(cuMemSetMemPool)                \
    X(cuGraphInstantiate)             \
    X(cuGraphInstantiate_v2)          \
    X(cuGraphInstantiateWithFlags)    \
    X(cuGraphExecUpdate)              \
    X(cuGraphExecUpdate_v2)           \
    X(cuGraphExecDestroy)             \
    X(cuMemImportFromShareableHandle) \
    X(cuMemPoolImportPointer)         \
    X(cuCheckpointProcessLock)        \
    X(cuCheckpointProcessRestore)     \
    X(cuIpcCloseMemHandle)            \
    X(cuIpcOpenMemHandle)             \
    X(cuIpcOpenMemHandle_v2)

/* Those of them that have a twin, in which a NULL stream is the calling thread's own. */
#define HOOKED_TWINS(EACH, X)                  \
    EACH(X, cuMemAllocAsync)                   \
    EACH(X, cuMemAllocFromPoolAsync)           \
    EACH(X, cuMemPrefetchAsync)                \
    EACH(X, cuMemPrefetchAsync_v2)             \
    EACH(X, cuMemPrefetchBatchAsync)           \
    EACH(X, cuMemDiscardBatchAsync)            \
    EACH(X, cuMemDiscardAndPrefetchBatchAsync) \
    EACH(X, cuMemFreeAsync)                    \
    EACH(X, cuGraphInstantiateWithParams)      \
    EACH(X, cuGraphLaunch)                     \
    EACH(X, cuStreamBeginCapture)              \
    EACH(X, cuStreamBeginCapture_v2)           \
    EACH(X, cuStreamBeginCaptureToGraph)       \
    EACH(X, cuStreamBeginRecaptureToGraph)     \
    EACH(X, cuStreamBeginCaptureToCig)         \
    EACH(X, cuStreamEndCaptureToCig)           \
    EACH(X, cuStreamEndCapture)                \
    EACH(X, cuStreamGetId)                     \
    EACH(X, cuStreamSetAttribute)              \
    EACH(X, cuStreamCopyAttributes)            \
    EACH(X, cuStreamAttachMemAsync)

/* The copies that can have one side on the host and the other on a GPU. */
#define COPY_CALLS(X) SYNCHRONOUS_COPIES(SYNCHRONOUS_TWINS, X) ASYNCHRONOUS_COPIES(TWINS, X)
#define SYNCHRONOUS_COPIES(EACH, X) \
    EACH(X, cuMemcpy)               \
    EACH(X, cuMemcpyHtoD_v2)        \
    EACH(X, cuMemcpyDtoH_v2)        \
    EACH(X, cuMemcpyHtoA_v2)        \
    EACH(X, cuMemcpyAtoH_v2)        \
    EACH(X, cuMemcpy2D_v2)          \
    EACH(X, cuMemcpy2DUnaligned_v2) \
    EACH(X, cuMemcpy3D_v2)
#define ASYNCHRONOUS_COPIES(EACH, X) \
    EACH(X, cuMemcpyAsync)           \
    EACH(X, cuMemcpyHtoDAsync_v2)    \
    EACH(X, cuMemcpyDtoHAsync_v2)    \
    EACH(X, cuMemcpyHtoAAsync_v2)    \
    EACH(X, cuMemcpyAtoHAsync_v2)    \
    EACH(X, cuMemcpy2DAsync_v2)      \
    EACH(X, cuMemcpy3DAsync_v2)

/* Hooked only so that `compare` can time them. */
#define TIMED_CALLS(X) X(cuCtxSynchronize) X(cuCtxSynchronize_v2) X(cuEventSynchronize)

/*
 * Hooked only to run again after the cache is emptied, because they may need memory. Each takes at
 * most eleven arguments, all of them integers or pointers.
 */
#define RETRIED_CALLS(X)                                    \
    STARTING_CALLS(X)                                       \
    STREAM_CALLS(X)                                         \
    X(cuCtxSetLimit)                                        \
    X(cuGreenCtxStreamCreate)                               \
    X(cuEventCreate)                                        \
    X(cuIpcGetEventHandle)                                  \
    X(cuMemPoolCreate)                                      \
    X(cuMemPoolSetAccess)                                   \
    X(cuMemPoolImportFromShareableHandle)                   \
    X(cuMemPoolExportToShareableHandle)                     \
    X(cuMemPoolExportPointer)                               \
    X(cuMemAddressReserve)                                  \
    X(cuMemSetAccess)                                       \
    X(cuMulticastCreate)                                    \
    X(cuMulticastAddDevice)                                 \
    X(cuMulticastBindMem)                                   \
    X(cuMulticastBindMem_v2)                                \
    X(cuMulticastBindAddr)                                  \
    X(cuMulticastBindAddr_v2)                               \
    X(cuLogicalEndpointIdReserve)                           \
    X(cuLogicalEndpointCreate)                              \
    X(cuLogicalEndpointAddDevice)                           \
    X(cuLogicalEndpointBindAddr)                            \
    X(cuLogicalEndpointBindMem)                             \
    X(cuLogicalEndpointExport)                              \
    X(cuLogicalEndpointImport)                              \
    X(cuLogicalEndpointIdRelease)                           \
    X(cuLogicalEndpointDestroy)                             \
    X(cuLogicalEndpointUnbind)                              \
    X(cuLogicalEndpointGetLimits)                           \
    X(cuLogicalEndpointQuery)                               \
    X(cuTexObjectCreate)                                    \
    X(cuSurfObjectCreate)                                   \
    X(cuImportExternalMemory)                               \
    X(cuImportExternalSemaphore)                            \
    X(cuExternalMemoryGetMappedBuffer)                      \
    X(cuExternalMemoryGetMappedMipmappedArray)              \
    X(cuGraphicsGLRegisterBuffer)                           \
    X(cuGraphicsGLRegisterImage)                            \
    X(cuGraphicsEGLRegisterImage)                           \
    X(cuKernelGetAttribute)                                 \
    X(cuKernelSetAttribute)                                 \
    X(cuKernelSetCacheConfig)                               \
    X(cuFuncGetAttribute)                                   \
    X(cuFuncSetAttribute)                                   \
    X(cuFuncSetCacheConfig)                                 \
    X(cuOccupancyAvailableDynamicSMemPerBlock)              \
    X(cuOccupancyMaxActiveBlocksPerMultiprocessor)          \
    X(cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags) \
    X(cuOccupancyMaxActiveClusters)                         \
    X(cuOccupancyMaxPotentialBlockSize)                     \
    X(cuOccupancyMaxPotentialBlockSizeWithFlags)            \
    X(cuOccupancyMaxPotentialClusterSize)                   \
    X(cuLaunchCooperativeKernelMultiDevice)                 \
    X(cuLaunch)                                             \
    X(cuLaunchGrid)                                         \
    X(cuLaunchGridAsync)                                    \
    X(cuGraphAddNode)                                       \
    X(cuGraphAddNode_v2)                                    \
    X(cuGraphAddNode_v3)                                    \
    X(cuGraphAddKernelNode)                                 \
    X(cuGraphAddKernelNode_v2)                              \
    X(cuGraphAddMemAllocNode)                               \
    X(cuGraphKernelNodeSetParams)                           \
    X(cuGraphKernelNodeSetParams_v2)                        \
    X(cuGraphNodeSetParams)                                 \
    X(cuGraphNodeSetParams_v2)                              \
    X(cuGraphExecKernelNodeSetParams)                       \
    X(cuGraphExecKernelNodeSetParams_v2)                    \
    X(cuGraphExecNodeSetParams)                             \
    X(cuGraphConditionalHandleCreate)

/* The retried calls that create a context or load code, which `compare` counts as start-up. */
#define STARTING_CALLS(X)          \
    X(cuCtxCreate_v2)              \
    X(cuCtxCreate_v3)              \
    X(cuCtxCreate_v4)              \
    X(cuModuleLoad)                \
    X(cuModuleLoadData)            \
    X(cuModuleLoadDataEx)          \
    X(cuModuleLoadFatBinary)       \
    X(cuModuleGetFunction)         \
    X(cuModuleGetGlobal_v2)        \
    X(cuLibraryLoadData)           \
    X(cuLibraryLoadFromFile)       \
    X(cuLibraryGetKernel)          \
    X(cuLibraryGetModule)          \
    X(cuLibraryGetGlobal)          \
    X(cuLibraryGetManaged)         \
    X(cuLibraryGetUnifiedFunction) \
    X(cuKernelGetFunction)         \
    X(cuFuncLoad)

/* Called by the library itself, with their types. A retried call may be here too. */
#define PLAIN_CALLS(X)               \
    X(cuArray3DGetDescriptor_v2)     \
    X(cuCtxFromGreenCtx)             \
    X(cuCtxGetDevice)                \
    X(cuCtxGetFlags)                 \
    X(cuCtxGetId)                    \
    X(cuCtxPopCurrent_v2)            \
    X(cuCtxPushCurrent_v2)           \
    X(cuCtxRecordEvent)              \
    X(cuDeviceGetAttribute)          \
    X(cuDeviceGetDefaultMemPool)     \
    X(cuDeviceGetUuid_v2)            \
    X(cuDevicePrimaryCtxGetState)    \
    X(cuDeviceTotalMem_v2)           \
    X(cuEventCreate)                 \
    X(cuEventDestroy_v2)             \
    X(cuEventQuery)                  \
    X(cuEventRecord)                 \
    X(cuGraphChildGraphNodeGetGraph) \
    X(cuGraphGetNodes)               \
    X(cuGraphMemAllocNodeGetParams)  \
    X(cuGraphMemFreeNodeGetParams)   \
    X(cuGraphNodeGetType)            \
    X(cuLaunchHostFunc)              \
    X(cuMemsetD8Async)               \
    X(cuStreamGetCtx)                \
    X(cuStreamGetFlags)              \
    X(cuStreamGetGreenCtx)           \
    X(cuStreamIsCapturing)           \
    X(cuStreamQuery)                 \
    X(cuStreamSynchronize)           \
    X(cuThreadExchangeStreamCaptureMode)
