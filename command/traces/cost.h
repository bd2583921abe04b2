/* How long the driver takes for a call, as estimated from its times on an H100. */
#pragma once

#include "pool/heap.h"

/* Returns nanoseconds. An allocation and a free each count as half of their pair. */
uint64_t cost_of_call(const struct heap *heap, size_t bytes);
