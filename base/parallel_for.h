/* Short-lived threads that share a job with the caller, on its own CPUs and NUMA node. */
#pragma once

#include <stddef.h>

typedef void parallel_work(size_t part, void *data);

enum { PARALLEL_LIMIT = 16 };

/* Returns when each part has been done once. If no thread can be had, the caller does them all. */
void parallel_for(size_t most_threads, size_t parts, parallel_work *work, void *data);
