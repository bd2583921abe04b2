/* The calls that can destroy a context, and with it all of its memory. Call without the lock. */
#pragma once

#include "interpose/driver/cuda_api.h"

/* `call` is the driver's function, in the caller's ABI. */
CUresult teardown_destroy(CUresult (*call)(CUcontext), CUcontext handle);
CUresult teardown_reset(CUresult (*call)(CUdevice), CUdevice device);
CUresult teardown_release(CUresult (*call)(CUdevice), CUdevice device);

CUresult teardown_detach(CUcontext handle);
CUresult teardown_green(CUgreenCtx green);
