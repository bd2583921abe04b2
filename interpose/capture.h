/*
 * Graph captures under way. Synchronising a context invalidates them, from any thread and in any
 * mode, and only the driver knows which calls they forbid. So while there is one, it decides.
 */
#pragma once

#include "interpose/context.h"

/* With the lock held: forgets the captures whose context is gone. */
void capture_forget_if(bool (*is_gone)(CUcontext, context_id, CUcontext), CUcontext destroyed);

/* The pool's own calls go between these, so that they neither fail nor invalidate a capture. */
static inline CUstreamCaptureMode capture_relax(void)
{
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    driver.cuThreadExchangeStreamCaptureMode(&mode);
    return mode;
}

static inline void capture_restore(CUstreamCaptureMode mode)
{
    driver.cuThreadExchangeStreamCaptureMode(&mode);
}
