/* The driver functions that tests call: the name to resolve, less its "cu", and the symbol. */
#pragma once

#include "interpose/driver/cuda_api.h"
#include "tests/support/units.h"

/* CUDA 13's header has only the newest form. */
CUresult cuCtxCreate_v2(CUcontext *context, unsigned flags, CUdevice device);

#define TEST_FUNCTIONS(X)                                      \
    X(Array3DCreate, cuArray3DCreate_v2)                       \
    X(Array3DGetDescriptor, cuArray3DGetDescriptor_v2)         \
    X(ArrayCreate, cuArrayCreate_v2)                           \
    X(ArrayDestroy, cuArrayDestroy)                            \
    X(CtxCreate, cuCtxCreate_v2)                               \
    X(CtxDestroy, cuCtxDestroy_v2)                             \
    X(CtxDetach, cuCtxDetach)                                  \
    X(CtxDisablePeerAccess, cuCtxDisablePeerAccess)            \
    X(CtxEnablePeerAccess, cuCtxEnablePeerAccess)              \
    X(CtxFromGreenCtx, cuCtxFromGreenCtx)                      \
    X(CtxGetCurrent, cuCtxGetCurrent)                          \
    X(CtxPopCurrent, cuCtxPopCurrent_v2)                       \
    X(CtxPushCurrent, cuCtxPushCurrent_v2)                     \
    X(CtxSetCurrent, cuCtxSetCurrent)                          \
    X(CtxSetFlags, cuCtxSetFlags)                              \
    X(CtxSynchronize, cuCtxSynchronize)                        \
    X(DevResourceGenerateDesc, cuDevResourceGenerateDesc)      \
    X(DeviceCanAccessPeer, cuDeviceCanAccessPeer)              \
    X(DeviceGetAttribute, cuDeviceGetAttribute)                \
    X(DeviceGetCount, cuDeviceGetCount)                        \
    X(DeviceGetDefaultMemPool, cuDeviceGetDefaultMemPool)      \
    X(DeviceGetDevResource, cuDeviceGetDevResource)            \
    X(DeviceGetName, cuDeviceGetName)                          \
    X(DevicePrimaryCtxRelease, cuDevicePrimaryCtxRelease_v2)   \
    X(DevicePrimaryCtxReset, cuDevicePrimaryCtxReset_v2)       \
    X(DevicePrimaryCtxRetain, cuDevicePrimaryCtxRetain)        \
    X(DevicePrimaryCtxSetFlags, cuDevicePrimaryCtxSetFlags_v2) \
    X(GetErrorName, cuGetErrorName)                            \
    X(GraphDestroy, cuGraphDestroy)                            \
    X(GraphExecDestroy, cuGraphExecDestroy)                    \
    X(GraphInstantiateWithFlags, cuGraphInstantiateWithFlags)  \
    X(GraphLaunch, cuGraphLaunch)                              \
    X(GreenCtxCreate, cuGreenCtxCreate)                        \
    X(GreenCtxDestroy, cuGreenCtxDestroy)                      \
    X(Init, cuInit)                                            \
    X(IpcGetMemHandle, cuIpcGetMemHandle)                      \
    X(IpcOpenMemHandle, cuIpcOpenMemHandle_v2)                 \
    X(LaunchHostFunc, cuLaunchHostFunc)                        \
    X(LaunchKernel, cuLaunchKernel)                            \
    X(MemAddressReserve, cuMemAddressReserve)                  \
    X(MemAdvise, cuMemAdvise_v2)                               \
    X(MemAlloc, cuMemAlloc_v2)                                 \
    X(MemAllocAsync, cuMemAllocAsync)                          \
    X(MemAllocFromPoolAsync, cuMemAllocFromPoolAsync)          \
    X(MemAllocHost, cuMemAllocHost_v2)                         \
    X(MemAllocManaged, cuMemAllocManaged)                      \
    X(MemAllocPitch, cuMemAllocPitch_v2)                       \
    X(MemCreate, cuMemCreate)                                  \
    X(MemFree, cuMemFree_v2)                                   \
    X(MemFreeAsync, cuMemFreeAsync)                            \
    X(MemFreeHost, cuMemFreeHost)                              \
    X(MemGetAddressRange, cuMemGetAddressRange_v2)             \
    X(MemGetInfo, cuMemGetInfo_v2)                             \
    X(MemHostAlloc, cuMemHostAlloc)                            \
    X(MemHostGetDevicePointer, cuMemHostGetDevicePointer_v2)   \
    X(MemHostRegister, cuMemHostRegister_v2)                   \
    X(MemHostUnregister, cuMemHostUnregister)                  \
    X(MemHostGetFlags, cuMemHostGetFlags)                      \
    X(MemMap, cuMemMap)                                        \
    X(MemPoolCreate, cuMemPoolCreate)                          \
    X(MemPoolGetAttribute, cuMemPoolGetAttribute)              \
    X(MemPoolSetAttribute, cuMemPoolSetAttribute)              \
    X(MemPoolTrimTo, cuMemPoolTrimTo)                          \
    X(MemPrefetchAsync, cuMemPrefetchAsync_v2)                 \
    X(MemRangeGetAttribute, cuMemRangeGetAttribute)            \
    X(MemRelease, cuMemRelease)                                \
    X(MemRetainAllocationHandle, cuMemRetainAllocationHandle)  \
    X(MemUnmap, cuMemUnmap)                                    \
    X(MemcpyAsync, cuMemcpyAsync)                              \
    X(MemsetD8Async, cuMemsetD8Async)                          \
    X(MipmappedArrayCreate, cuMipmappedArrayCreate)            \
    X(MipmappedArrayDestroy, cuMipmappedArrayDestroy)          \
    X(MipmappedArrayGetLevel, cuMipmappedArrayGetLevel)        \
    X(ModuleGetFunction, cuModuleGetFunction)                  \
    X(ModuleLoadData, cuModuleLoadData)                        \
    X(PointerGetAttribute, cuPointerGetAttribute)              \
    X(PointerGetAttributes, cuPointerGetAttributes)            \
    X(PointerSetAttribute, cuPointerSetAttribute)              \
    X(StreamAttachMemAsync, cuStreamAttachMemAsync)            \
    X(StreamBeginCapture, cuStreamBeginCapture_v2)             \
    X(StreamCreate, cuStreamCreate)                            \
    X(StreamCreateWithPriority, cuStreamCreateWithPriority)    \
    X(StreamGetAttribute, cuStreamGetAttribute)                \
    X(StreamGetCtx, cuStreamGetCtx)                            \
    X(StreamGetFlags, cuStreamGetFlags)                        \
    X(StreamGetId, cuStreamGetId)                              \
    X(StreamGetPriority, cuStreamGetPriority)                  \
    X(StreamQuery, cuStreamQuery)                              \
    X(StreamSetAttribute, cuStreamSetAttribute)                \
    X(StreamCopyAttributes, cuStreamCopyAttributes)            \
    X(StreamDestroy, cuStreamDestroy_v2)                       \
    X(StreamEndCapture, cuStreamEndCapture)                    \
    X(StreamSynchronize, cuStreamSynchronize)                  \
    X(ThreadExchangeStreamCaptureMode, cuThreadExchangeStreamCaptureMode)
