/* The wait that makes a free a barrier, as the driver's is. */
#pragma once

#include "interpose/context.h"

/*
 * With the lock held, which it drops while it waits. Returns once no queued work can touch the
 * heap's memory, or with the error that the driver's free would have met. `current` is the
 * thread's context if the caller knows it, which saves asking; or NO_CONTEXT.
 */
CUresult wait_for_heap(const struct heap *heap, context_id current);

/* The same when no free of the program's stands behind it: no capture can object. */
CUresult wait_for_own_sake(const struct context *context);
