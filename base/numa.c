#include "base/numa.h"

#include "base/hints.h"

#include <glob.h>
#include <linux/mempolicy.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define NODES "/sys/devices/system/node/node"

enum { WEIGHTED_INTERLEAVE = 6 }; /* of Linux 6.9, which older headers lack */

/* Threads that read the map at once write the same values, so none has to wait for another. */
static atomic_uchar node_of_cpu[CPU_SETSIZE];
static atomic_bool has_map, has_several_nodes;

RARE static void read_map(void)
{
    glob_t links = {0};
    bool found = glob(NODES "[0-9]*/cpu[0-9]*", GLOB_NOSORT, NULL, &links) == 0;
    for (size_t i = 0; found && i < links.gl_pathc; i++) {
        char *rest = NULL;
        unsigned long node = strtoul(links.gl_pathv[i] + strlen(NODES), &rest, 10);
        unsigned long cpu = strtoul(rest + strlen("/cpu"), NULL, 10);
        if (cpu < CPU_SETSIZE)
            node_of_cpu[cpu] = (unsigned char)node;
    }
    globfree(&links);
    has_several_nodes = glob(NODES "[1-9]*", GLOB_NOSORT, NULL, &links) == 0;
    globfree(&links);
    has_map = true;
}

unsigned numa_current_node(void)
{
    if (!has_map)
        read_map();
    int cpu = sched_getcpu();
    return cpu >= 0 && cpu < CPU_SETSIZE ? node_of_cpu[cpu] : 0;
}

bool numa_nearby_cpus(cpu_set_t *cpus)
{
    unsigned node = numa_current_node();
    if (sched_getaffinity(0, sizeof *cpus, cpus) != 0)
        return false;
    for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (node_of_cpu[cpu] != node)
            CPU_CLR(cpu, cpus);
    return CPU_COUNT(cpus) > 0;
}

static bool interleaves(const void *address, unsigned long flags)
{
    int mode = MPOL_DEFAULT;
    if (!has_map)
        read_map();
    if (has_several_nodes)
        syscall(SYS_get_mempolicy, &mode, NULL, 0L, address, flags);
    mode &= ~MPOL_MODE_FLAGS;
    return mode == MPOL_INTERLEAVE || mode == WEIGHTED_INTERLEAVE;
}

bool numa_interleaves(void)
{
    return interleaves(NULL, 0);
}

bool numa_interleaves_at(const void *address)
{
    return numa_interleaves() || interleaves(address, MPOL_F_ADDR);
}
