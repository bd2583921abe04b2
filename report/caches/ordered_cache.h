/*
 * With its backend cudaMallocAsync, PyTorch's cache is the driver's stream-ordered pool, and each
 * tensor is a block. The cache's sample then holds what the pool has beyond the live blocks. One
 * thread at a time.
 */
#pragma once

#include "report/record/event.h"

/* The memory's pool holds so much now, and will keep it. `stack` stands for the cache. */
void ordered_cache_set(struct memory memory, size_t reserved, struct stack *stack);

/* profile_note() for an event that takes from such a cache or gives to it. False for any other. */
bool ordered_cache_note(const struct event *event);

/* 0 if the GPU has no such cache. */
size_t ordered_cache_bytes(int device);
