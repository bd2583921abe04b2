/* The calls that can destroy a context, and with it all of its memory. */
#pragma once

#include "interpose/driver/cuda_api.h"
#include "interpose/state/locking.h"

/* `call` is the driver's function, in the caller's ABI. */
WITHOUT_LOCK CUresult teardown_destroy(CUresult (*call)(CUcontext), CUcontext handle);
WITHOUT_LOCK CUresult teardown_reset(CUresult (*call)(CUdevice), CUdevice device);
WITHOUT_LOCK CUresult teardown_release(CUresult (*call)(CUdevice), CUdevice device);

WITHOUT_LOCK CUresult teardown_detach(CUcontext handle);
WITHOUT_LOCK CUresult teardown_green(CUgreenCtx green);
