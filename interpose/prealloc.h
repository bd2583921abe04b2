/* GPUPOOL_DEVICE_PREALLOC and GPUPOOL_PINNED_PREALLOC. */
#pragma once

#include "interpose/context.h"

/* With the lock held, which it drops meanwhile. The heap is one of the current context's. */
void prealloc_heap(struct heap *heap);
