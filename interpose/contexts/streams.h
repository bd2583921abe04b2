/* GPUPOOL_STREAM_POOL: a destroyed stream that is as good as new serves a later creation. */
#pragma once

#include "interpose/state/context.h"

/* `priority` is NULL for the call that takes none. */
WITHOUT_LOCK CUresult streams_create(CUstream *handle, unsigned flags, const int *priority);

/* Before a call that reveals or changes what a next owner must not inherit. */
WITHOUT_LOCK void streams_never_keep(CUstream handle);

/* Keeps the stream, or passes it to `destroy`. */
WITHOUT_LOCK CUresult streams_destroy(CUstream handle, CUresult (*destroy)(CUstream));
