/* GPUPOOL_DEVICE_PREALLOC and GPUPOOL_PINNED_PREALLOC. */
#pragma once

#include "interpose/context.h"

/* Without the lock. Stocks a heap of the current context, if it is the first to ask. */
void prealloc_heap(context_id id, unsigned heap);
