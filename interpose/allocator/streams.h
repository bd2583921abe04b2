/* GPUPOOL_STREAM_POOL: a destroyed stream that is as good as new serves a later creation. */
#pragma once

#include "interpose/state/context.h"

/* Without the lock. Keeps the stream, or passes it to `destroy`. */
CUresult streams_destroy(CUstream handle, CUresult (*destroy)(CUstream));

/* With the lock held. Drops the records of a context that is gone. */
void streams_forget(const struct context *context);
