/* The hooks that make, change or end contexts. */
#include "interpose/allocator/free_after_shutdown.h"
#include "interpose/contexts/peers.h"
#include "interpose/contexts/teardown.h"
#include "interpose/driver/marker.h"
#include "interpose/hooks/bind.h"
#include "interpose/reclaim/oom.h"
#include "interpose/state/primary.h"

/* The runtime makes this call before each of its own, and only a failure needs the call site. */
#define LATE_IF_FAILED(call)                                                   \
    ({                                                                         \
        CUresult result = (call);                                              \
        result ? free_after_shutdown_detect(result, CALL_SITE) : CUDA_SUCCESS; \
    })

/* The formatter would take a pointer parameter for a product. */
/* clang-format off */
HOOK(cuDevicePrimaryCtxRetain, (CUcontext *out, CUdevice device),
     primary_note_reference(
         TIMED_AS(STARTING, RETRY_ON_OOM_IN(MEMORY_DEVICE, device,
                                            driver.cuDevicePrimaryCtxRetain(out, device))),
         device, out))
/* A green context holds a reference to its device's primary one. */
HOOK(cuGreenCtxCreate,
     (CUgreenCtx *out, CUdevResourceDesc resources, CUdevice device, unsigned flags),
     primary_note_reference(
         TIMED_AS(STARTING, RETRY_ON_OOM_IN(MEMORY_DEVICE, device,
                                            driver.cuGreenCtxCreate(out, resources, device, flags))),
         device, NULL))

BARE_HOOK(cuCtxGetCurrent, (CUcontext *out), LATE_IF_FAILED(driver.cuCtxGetCurrent(out)))
HOOK(cuCtxEnablePeerAccess, (CUcontext owner, unsigned flags),
     peers_note_access(RETRY_ON_OOM(driver.cuCtxEnablePeerAccess(owner, flags)), owner, true))
HOOK(cuCtxDisablePeerAccess, (CUcontext owner),
     peers_note_access(driver.cuCtxDisablePeerAccess(owner), owner, false))
HOOK(cuCtxSetFlags, (unsigned flags), markers_note_flag_change(driver.cuCtxSetFlags(flags)))
HOOK(cuDevicePrimaryCtxSetFlags, (CUdevice device, unsigned flags),
     markers_note_flag_change(driver.cuDevicePrimaryCtxSetFlags(device, flags)))
HOOK(cuDevicePrimaryCtxSetFlags_v2, (CUdevice device, unsigned flags),
     markers_note_flag_change(driver.cuDevicePrimaryCtxSetFlags_v2(device, flags)))

HOOK(cuCtxDestroy, (CUcontext handle), teardown_destroy(driver.cuCtxDestroy, handle))
HOOK(cuCtxDestroy_v2, (CUcontext handle), teardown_destroy(driver.cuCtxDestroy_v2, handle))
HOOK(cuCtxDetach, (CUcontext handle), teardown_detach(handle))
HOOK(cuGreenCtxDestroy, (CUgreenCtx green), teardown_green(green))
HOOK(cuDevicePrimaryCtxReset, (CUdevice device),
     teardown_reset(driver.cuDevicePrimaryCtxReset, device))
HOOK(cuDevicePrimaryCtxReset_v2, (CUdevice device),
     teardown_reset(driver.cuDevicePrimaryCtxReset_v2, device))
HOOK(cuDevicePrimaryCtxRelease, (CUdevice device),
     teardown_release(driver.cuDevicePrimaryCtxRelease, device))
HOOK(cuDevicePrimaryCtxRelease_v2, (CUdevice device),
     teardown_release(driver.cuDevicePrimaryCtxRelease_v2, device))
