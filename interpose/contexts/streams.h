/* GPUPOOL_STREAM_POOL: a destroyed stream that is as good as new serves a later creation. */
#pragma once

#include "interpose/state/context.h"

/* Without the lock. `priority` is NULL for the call that takes none. */
WITHOUT_LOCK CUresult streams_create(CUstream *handle, unsigned flags, const int *priority);

/* Without the lock, before a call that reveals or changes what a next owner must not inherit. */
WITHOUT_LOCK void streams_never_keep(CUstream handle);

/* Without the lock. Keeps the stream, or passes it to `destroy`. */
WITHOUT_LOCK CUresult streams_destroy(CUstream handle, CUresult (*destroy)(CUstream));
