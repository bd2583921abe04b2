/* How much host memory this process may use. */
#pragma once

#include <stddef.h>

/* The machine's RAM, or the tightest cgroup limit on this process. `root` is "" outside tests. */
size_t host_memory_size(const char *root);
