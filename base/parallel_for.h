/* Short-lived threads that share a job with the caller, on its own CPUs and NUMA node. */
#pragma once

#include <stddef.h>

typedef void crew_work(size_t part, void *data);

enum { CREW_LIMIT = 16 };

/* Returns when each part has been done once. If no thread can be had, the caller does them all. */
void crew_share(size_t most_threads, size_t parts, crew_work *work, void *data);
