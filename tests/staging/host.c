#include "tests/staging/host.h"

#include <dlfcn.h>
#include <errno.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>

enum { POPULATE_READ = 22, POPULATE_WRITE = 23, RING_LIMIT = 16 };

struct played played;
struct seen seen;

static _Thread_local cpu_set_t own_cpus;
static _Thread_local long preemptions;
static _Thread_local bool has_yielded;
static void *_Atomic rings[RING_LIMIT];
static pthread_key_t worker_key;

void play_cpus(size_t first, size_t count)
{
    CPU_ZERO(&own_cpus);
    for (size_t cpu = first; cpu < first + count; cpu++)
        CPU_SET(cpu, &own_cpus);
}

bool runs_on_cpu(size_t cpu)
{
    return CPU_ISSET(cpu, &own_cpus);
}

EXPORT int sched_getaffinity(pid_t process, size_t size, cpu_set_t *cpus)
{
    CHECK(process == 0 && size == sizeof own_cpus);
    if (CPU_COUNT(&own_cpus) == 0)
        play_cpus(0, 4);
    *cpus = own_cpus;
    return 0;
}

EXPORT int sched_setaffinity(pid_t process, size_t size, const cpu_set_t *cpus)
{
    CHECK(process == 0 && size == sizeof own_cpus);
    own_cpus = *cpus;
    return 0;
}

EXPORT int sched_getscheduler(pid_t process)
{
    return played.is_real_time && process == 0 ? SCHED_DEADLINE : SCHED_OTHER;
}

/* The host has one NUMA node. */
EXPORT int glob(const char *pattern, int flags, int (*on_error)(const char *, int), glob_t *found)
{
    CHECK(!on_error && flags == GLOB_NOSORT && strstr(pattern, "/sys/devices/system/node/"));
    *found = (glob_t){0};
    return GLOB_NOMATCH;
}

static FILE *open_text(const char *text)
{
    FILE *file = fmemopen(NULL, strlen(text) + 1, "w+");
    CHECK(file && fputs(text, file) >= 0);
    rewind(file);
    return file;
}

EXPORT FILE *fopen(const char *path, const char *mode)
{
    if (strcmp(path, "/proc/self/cgroup") == 0)
        return open_text("0::/\n");
    if (strcmp(basename(path), "cpu.max") == 0)
        return open_text(played.cpu_max ?: "max 100000\n");
    return ((__typeof__(fopen) *)dlsym(dlopen("libc.so.6", RTLD_NOW), "fopen"))(path, mode);
}

static void count_worker_out(void *unused)
{
    (void)unused;
    seen.workers--;
}

__attribute__((constructor)) static void create_key(void)
{
    OK(pthread_key_create(&worker_key, count_worker_out));
}

/* Only the workers yield. */
EXPORT int sched_yield(void)
{
    if (!has_yielded) {
        has_yielded = true;
        OK(pthread_setspecific(worker_key, &seen));
        seen.workers++;
    }
    seen.yields++;
    if (!played.is_crowded)
        return (int)syscall(SYS_sched_yield);
    preemptions++;
    return usleep(4000);
}

bool is_worker(void)
{
    return has_yielded;
}

EXPORT int getrusage(__rusage_who_t who, struct rusage *usage)
{
    CHECK_EQUAL(who, RUSAGE_THREAD);
    *usage = (struct rusage){.ru_nivcsw = preemptions};
    return 0;
}

EXPORT int madvise(void *start, size_t size, int advice)
{
    if (played.is_old_kernel && (advice == POPULATE_READ || advice == POPULATE_WRITE)) {
        errno = EINVAL;
        return -1;
    }
    void (*on_populate)(void) = played.on_populate;
    if (advice == POPULATE_READ && size > 0 && on_populate)
        on_populate();
    if (advice == POPULATE_READ)
        seen.uploaded += size;
    if (advice == MADV_DONTFORK)
        rings[seen.rings_opened++ % RING_LIMIT] = start;
    return (int)syscall(SYS_madvise, start, size, advice);
}

EXPORT int munmap(void *start, size_t size)
{
    for (size_t i = 0; i < RING_LIMIT; i++)
        atomic_compare_exchange_strong(&rings[i], &(void *){start}, NULL);
    return (int)syscall(SYS_munmap, start, size);
}

int rings_mapped(void)
{
    int count = 0;
    for (size_t i = 0; i < RING_LIMIT; i++)
        count += rings[i] != NULL;
    return count;
}
