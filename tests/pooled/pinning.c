/*
 * How large pinned blocks get their pages. The program stands in for the C library's functions
 * below, to play a host with two NUMA nodes, an older kernel or fragmented memory.
 */
#include "tests/contract/contract.h"

#include <errno.h>
#include <glob.h>
#include <sched.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#define LARGE (128 * MIB)
enum { POPULATE_READ = 22, POPULATE_WRITE = 23, COLLAPSE = 25 };

/* The even CPUs below 8 are node 0, and the odd ones node 1. The process may use those below 6. */
static bool plays_two_nodes;
static int current_cpu;
static _Thread_local cpu_set_t own_cpus;

static atomic_int errors[COLLAPSE + 1], calls[COLLAPSE + 1], helpers, strays, misaligned;

/* The release that the kernel plays, which then has no query of mappings; or NULL. */
static const char *old_release;

EXPORT int madvise(void *start, size_t size, int advice)
{
    bool populates = advice == POPULATE_READ || advice == POPULATE_WRITE || advice == COLLAPSE;
    if (populates && CPU_COUNT(&own_cpus) > 0)
        strays += CPU_COUNT(&own_cpus) != 3 || !CPU_ISSET((size_t)current_cpu, &own_cpus);
    if (populates)
        calls[advice]++;
    misaligned += advice == COLLAPSE && ((uintptr_t)start | size) % (2 * MIB) != 0;
    if (!populates || !errors[advice])
        return (int)syscall(SYS_madvise, start, size, advice);
    errno = errors[advice];
    return -1;
}

EXPORT int ioctl(int file, unsigned long request, ...)
{
    va_list rest;
    va_start(rest, request);
    void *argument = va_arg(rest, void *);
    va_end(rest);
    return (int)syscall(SYS_ioctl, file, old_release ? 0 : request, argument);
}

EXPORT int uname(struct utsname *system)
{
    OK(syscall(SYS_uname, system));
    if (old_release)
        snprintf(system->release, sizeof system->release, "%s", old_release);
    return 0;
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

static char *map_shared(void *place, int file, size_t size, off_t offset)
{
    int flags = MAP_SHARED | (file < 0 ? MAP_ANONYMOUS : 0) | (place ? MAP_FIXED : 0);
    char *start = mmap(place, size, PROT_READ | PROT_WRITE, flags, file, offset);
    CHECK(start != MAP_FAILED);
    return start;
}

static int file_in(const char *folder, size_t size)
{
    char path[64];
    snprintf(path, sizeof path, "%s/pinning.XXXXXX", folder ?: "");
    int file = folder ? mkstemp(path) : memfd_create("shared", 0);
    CHECK(file >= 0 && (!folder || unlink(path) == 0));
    OK(ftruncate(file, (off_t)size));
    return file;
}

static int count_populating(void)
{
    return calls[POPULATE_READ] + calls[POPULATE_WRITE] + calls[COLLAPSE];
}

static void check_file_is_left_alone(void)
{
    char *start = mmap(NULL, LARGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    int file = file_in("/var/tmp", LARGE);
    map_shared(start + LARGE / 2, file, LARGE / 2, 0);
    OK(cu.MemHostRegister(start, LARGE, 0));
    OK(cu.MemHostRegister(map_shared(NULL, file, LARGE, 0), LARGE, 0));
    CHECK_EQUAL(count_populating(), 0);
}

CASE(a_file_is_not_populated_for_a_registration)
{
    check_file_is_left_alone();
    old_release = "6.8.0";
    check_file_is_left_alone();
}

static size_t count_mappings(void)
{
    size_t count = 0;
    FILE *maps = fopen("/proc/self/maps", "re");
    for (char line[512]; fgets(line, sizeof line, maps);)
        count += strstr(line, " rw-s ") != NULL;
    OK(fclose(maps));
    return count;
}

/* Neither the range nor its offset is a multiple of 2 MiB. It fits a container's /dev/shm. */
static void check_shared_memory_is_populated(void)
{
    const size_t size = 32 * MIB;
    const int files[] = {-1, file_in(NULL, 2 * size), file_in("/dev/shm", 2 * size)};
    for (size_t i = 0; i < sizeof files / sizeof *files; i++) {
        char *start = map_shared(NULL, files[i], size + MIB, files[i] < 0 ? 0 : MIB / 2) + 70000;
        start[0] = start[3 * MIB] = start[size - 1] = 7;
        size_t mappings = count_mappings();
        OK(cu.MemHostRegister(start, size, 0));
        CHECK(is_resident(start - 70000 + 3 * MIB, size - 6 * MIB));
        CHECK(!is_resident(start - 70000 + size + MIB / 2, 4096));
        CHECK(start[0] == 7 && start[3 * MIB] == 7 && start[size - 1] == 7 && !start[3 * MIB + 1]);
        CHECK_EQUAL(count_mappings(), mappings);
    }
    CHECK_EQUAL(misaligned, 0);
}

CASE(untouched_shared_memory_is_populated_for_a_registration)
{
    check_shared_memory_is_populated();
}

CASE(shared_memory_is_collapsed_only_by_a_kernel_that_respects_userfaultfd)
{
    old_release = "6.1.0-18-amd64";
    check_shared_memory_is_populated();
    CHECK_EQUAL(calls[COLLAPSE], 0);
    old_release = "6.10.2";
    check_shared_memory_is_populated();
    CHECK(calls[COLLAPSE] > 0);
}

/* A page beyond the file's end fails as one on a full tmpfs does. */
CASE(shared_memory_that_has_no_pages_raises_no_signal)
{
    OK(cu.MemHostRegister(map_shared(NULL, file_in(NULL, 9 * MIB), LARGE, 0), LARGE, 0));
    CHECK(count_populating() > 0);
}

/* Returns 16 MiB of untouched memory that lies above 20,000 mappings. */
static char *map_above_many(void)
{
    enum { COUNT = 20000 };
    size_t page = (size_t)getpagesize();
    char *start = mmap(NULL, COUNT * page + 16 * MIB, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (size_t i = 1; i < COUNT; i += 2)
        OK(mprotect(start + i * page, page, PROT_READ));
    return start + COUNT * page;
}

static size_t bytes_read(void)
{
    char line[64];
    FILE *counts = fopen("/proc/self/io", "re");
    if (!counts)
        check_skip("the kernel does not count what is read");
    CHECK(fgets(line, sizeof line, counts));
    OK(fclose(counts));
    return strtoul(line + strlen("rchar:"), NULL, 10);
}

CASE(a_registration_reads_no_list_of_mappings)
{
    struct utsname system;
    OK(uname(&system));
    if (strverscmp(system.release, "6.11") < 0)
        return; /* the next case is this kernel's */
    char *start = map_above_many();
    size_t before = bytes_read();
    OK(cu.MemHostRegister(start, 16 * MIB, 0));
    CHECK(bytes_read() - before < 16384 && is_resident(start, 16 * MIB));
}

/* The whole list has about 1 MB. */
CASE(an_older_kernels_list_of_mappings_is_read_only_as_far_as_it_pays)
{
    old_release = "5.15.0";
    char *start = map_above_many();
    size_t before = bytes_read();
    OK(cu.MemHostRegister(start, 16 * MIB, 0));
    CHECK(bytes_read() - before < 100000 && count_populating() == 0);
    register_new(LARGE, 0);
    CHECK_EQUAL(calls[POPULATE_WRITE], 16);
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
