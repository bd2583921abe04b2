/* The calling thread's context and capture mode, which the pool borrows for its own calls. */
#pragma once

#include "interpose/driver/driver.h"

/* Handles are reused, even across a reset. IDs never are, so they are the key to a cache. */
typedef unsigned long long context_id;
#define NO_CONTEXT ((context_id)-1)

/* NO_CONTEXT if there is none, or the thread cannot use it now. */
static inline context_id current_id(void)
{
    context_id id = NO_CONTEXT;
    return driver.cuCtxGetId(NULL, &id) == CUDA_SUCCESS ? id : NO_CONTEXT;
}

/* Makes a call with a context current, which the caller knows to exist. */
CUresult current_run_in(CUcontext handle, CUresult (*call)(void *), void *argument);

/* Fails unless the current context is alive, sound, and has this ID. */
CUresult current_check(context_id id);

/* An attribute of the current context's device; 0 if there is no telling. */
int current_device_attribute(CUdevice_attribute attribute);

/* The pool's own calls go between these, so that they neither fail nor invalidate a capture. */
static inline CUstreamCaptureMode current_relax_capture(void)
{
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    driver.cuThreadExchangeStreamCaptureMode(&mode);
    return mode;
}

static inline void current_restore_capture(CUstreamCaptureMode mode)
{
    driver.cuThreadExchangeStreamCaptureMode(&mode);
}
