/*
 * How large pinned blocks get their pages. The program stands in for the C library's functions
 * below, to play a host with two NUMA nodes, an older kernel or fragmented memory.
 */
#include "tests/contract/contract.h"

#include <errno.h>
#include <glob.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define LARGE (128 * MIB)
enum { POPULATE_WRITE = 23, COLLAPSE = 25 };

/* The even CPUs below 8 are node 0, and the odd ones node 1. The process may use those below 6. */
static bool plays_two_nodes;
static int current_cpu;
static _Thread_local cpu_set_t own_cpus;

static atomic_int errors[COLLAPSE + 1], calls[COLLAPSE + 1], helpers, strays;

EXPORT int madvise(void *start, size_t size, int advice)
{
    bool populates = advice == POPULATE_WRITE || advice == COLLAPSE;
    if (populates && CPU_COUNT(&own_cpus) > 0)
        strays += CPU_COUNT(&own_cpus) != 3 || !CPU_ISSET((size_t)current_cpu, &own_cpus);
    if (populates)
        calls[advice]++;
    if (!populates || !errors[advice])
        return (int)syscall(SYS_madvise, start, size, advice);
    errno = errors[advice];
    return -1;
}

EXPORT int sched_getcpu(void)
{
    return current_cpu;
}

EXPORT int sched_getaffinity(pid_t process, size_t size, cpu_set_t *cpus)
{
    memset(cpus, 0, size);
    if (!plays_two_nodes)
        return syscall(SYS_sched_getaffinity, process, size, cpus) < 0 ? -1 : 0;
    for (size_t cpu = 0; cpu < 6; cpu++)
        CPU_SET(cpu, cpus);
    return 0;
}

EXPORT int sched_setaffinity(pid_t process, size_t size, const cpu_set_t *cpus)
{
    CHECK(process == 0 && size == sizeof own_cpus);
    if (plays_two_nodes)
        own_cpus = *cpus;
    helpers++;
    return 0;
}

EXPORT int glob(const char *pattern, int flags, int (*on_error)(const char *, int), glob_t *found)
{
    CHECK(!on_error && flags == GLOB_NOSORT && strstr(pattern, "/sys/devices/system/node/"));
    *found = (glob_t){.gl_pathc = plays_two_nodes ? 8 : 0, .gl_pathv = calloc(9, sizeof(char *))};
    for (size_t cpu = 0; cpu < found->gl_pathc; cpu++)
        CHECK(asprintf(&found->gl_pathv[cpu], "/sys/devices/system/node/node%zu/cpu%zu", cpu % 2,
                       cpu) > 0);
    return 0;
}

static bool is_mapped(CUdeviceptr address)
{
    return msync(host_pointer(address), 1, MS_ASYNC) == 0;
}

static bool is_resident(void *start, size_t size)
{
    size_t pages = size / (size_t)getpagesize();
    unsigned char *states = malloc(pages);
    OK(mincore(start, size, states));
    bool is_all = !memchr(states, 0, pages);
    free(states);
    return is_all;
}

static char *register_new(size_t size, unsigned flags)
{
    char *start = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    OK(cu.MemHostRegister(start, size, flags));
    return start;
}

CASE(large_pinned_blocks_are_unmapped_by_a_free_and_by_a_reset)
{
    use_settings("GPUPOOL_PINNED_MAX_SIZE=32M");
    CUdeviceptr blocks[] = {allocate(ON_HOST, 40 * MIB + 1), allocate(ON_HOST, 8 * MIB)};
    CUdeviceptr device = allocate(ON_DEVICE, 4 * MIB);
    fill(device, 9, 4 * MIB, NULL);
    for (int i = 0; i < 2; i++) {
        OK(cu.MemcpyAsync(blocks[i], device, 4 * MIB, NULL));
        CHECK(holds_only(blocks[i], 9, 4 * MIB, NULL) && is_mapped(blocks[i]));
    }
    CHECK(is_mapped(blocks[0] + 40 * MIB));
    OK(cu.CtxSetCurrent(NULL));
    OK(try_free(ON_HOST, blocks[0]));
    CHECK(!is_mapped(blocks[0]) && !is_mapped(blocks[0] + 40 * MIB));
    OK(cu.DevicePrimaryCtxReset(0));
    CHECK(!is_mapped(blocks[1]));
}

CASE(the_threads_that_populate_keep_to_the_callers_cpus_and_node)
{
    plays_two_nodes = true;
    for (current_cpu = 0; current_cpu < 2; current_cpu++) {
        helpers = 0;
        CHECK(is_resident(host_pointer(allocate(ON_HOST, LARGE)), LARGE));
        CHECK_EQUAL(helpers, 2);
        CHECK_EQUAL(strays, 0);
    }
}

CASE(a_pinned_block_is_reused_on_its_own_node)
{
    plays_two_nodes = true;
    CUdeviceptr blocks[2];
    for (current_cpu = 0; current_cpu < 2; current_cpu++)
        OK(try_free(ON_HOST, blocks[current_cpu] = allocate(ON_HOST, 4 * MIB)));
    CHECK(blocks[0] != blocks[1]);
    for (current_cpu = 5; current_cpu > 3; current_cpu--)
        CHECK_EQUAL(allocate(ON_HOST, 4 * MIB), blocks[current_cpu % 2]);
}

CASE(one_pinned_arena_serves_every_node)
{
    use_settings("GPUPOOL_PINNED_ARENA=16M");
    plays_two_nodes = true;
    CUdeviceptr first = allocate(ON_HOST, 4 * MIB);
    current_cpu = 1;
    CHECK_EQUAL(allocate(ON_HOST, 4 * MIB), first + 4 * MIB);
}

CASE(an_older_kernel_gives_small_pages)
{
    errors[COLLAPSE] = errors[POPULATE_WRITE] = EINVAL;
    warm_up();
    errno = 0;
    CUdeviceptr block = allocate(ON_HOST, LARGE);
    CHECK_EQUAL(errno, 0);
    CHECK(is_resident(host_pointer(block), LARGE));
    CHECK(!is_resident(register_new(LARGE, 0), LARGE));
}

CASE(a_fragmented_host_is_asked_for_huge_pages_once_by_each_thread)
{
    plays_two_nodes = true;
    errors[COLLAPSE] = ENOMEM;
    CHECK(is_resident(host_pointer(allocate(ON_HOST, LARGE)), LARGE));
    CHECK(calls[COLLAPSE] >= 1 && calls[COLLAPSE] <= 3);
}

CASE(memory_that_cannot_be_registered_comes_from_the_driver)
{
    use_settings("SIM_FAIL=cuMemHostRegister_v2,1,1");
    CUdeviceptr block = allocate(ON_HOST, LARGE);
    fill(block, 1, 4 * MIB, NULL);
    CHECK(calls[POPULATE_WRITE] > 0 && holds_only(block, 1, 4 * MIB, NULL));
    OK(try_free(ON_HOST, block));
}

CASE(only_untouched_writable_memory_is_populated_for_a_registration)
{
    char *start = register_new(LARGE, 0);
    CHECK_EQUAL(calls[POPULATE_WRITE], 16);
    memset(start, 1, LARGE);
    OK(cu.MemHostUnregister(start));
    OK(cu.MemHostRegister(start, LARGE, 0));
    register_new(LARGE, CU_MEMHOSTREGISTER_READ_ONLY);
    register_new(8 * MIB, 0);
    CHECK_EQUAL(calls[POPULATE_WRITE], 16);
}

CASE(a_file_is_not_populated_for_a_registration)
{
    int file = memfd_create("sparse", 0);
    char *start = mmap(NULL, LARGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    OK(ftruncate(file, LARGE / 2));
    CHECK(mmap(start + LARGE / 2, LARGE / 2, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file,
               0) != MAP_FAILED);
    OK(cu.MemHostRegister(start, LARGE, 0));
    CHECK_EQUAL(calls[POPULATE_WRITE], 0);
}

static void check_nothing_is_populated(const char *settings)
{
    use_settings(settings);
    allocate(ON_HOST, LARGE);
    register_new(LARGE, 0);
    CHECK_EQUAL(calls[POPULATE_WRITE] + calls[COLLAPSE], 0);
}

CASE(pinning_is_left_to_a_driver_that_uses_the_hosts_page_tables)
{
    check_nothing_is_populated("SIM_HOST_PAGE_TABLES=1");
}

CASE(pinning_is_left_to_the_driver_without_huge_pages)
{
    check_nothing_is_populated("GPUPOOL_PINNED_HUGE_PAGES=off");
}

CASE(pinning_is_left_to_the_driver_without_pooling)
{
    check_nothing_is_populated("GPUPOOL_POOLING=off");
}
