/* What a heap gets at its first use: the *_ARENA and *_PREALLOC settings. */
#pragma once

#include "interpose/state/context.h"

/* The heap is one of the current context's. */
MAY_DROP_LOCK void prealloc_heap(struct heap *heap);
