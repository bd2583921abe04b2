/*
 * Graph captures under way. Synchronising a context invalidates them, from any thread and in any
 * mode, and only the driver knows which calls they forbid. So while there is one, it decides.
 */
#pragma once

#include "interpose/state/context.h"

/*
 * With the lock held, after a teardown of `handle`. Forgets the captures that went with it: all but
 * those of `survivor`, which is the ID that the handle has now.
 */
void capture_forget(CUcontext handle, context_id survivor);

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
