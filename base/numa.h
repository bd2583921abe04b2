/* Which NUMA node a thread's new memory comes from. A host that does not say has only node 0. */
#pragma once

#include <sched.h>
#include <stdbool.h>

unsigned numa_current_node(void);

/* The CPUs of that node that the calling thread may run on. False if there is no telling. */
bool numa_nearby_cpus(cpu_set_t *cpus);

/* Whether the thread's policy deals its pages out among the nodes, as numactl --interleave does. */
bool numa_interleaves(void);

/* Whether that policy does, or the one that mbind() has given to the memory at the address. */
bool numa_interleaves_at(const void *address);
