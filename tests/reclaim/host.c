/* The process stays the host's: its priorities, cores, sandbox, stacks, signals and pages. */
#include "tests/reclaim/reclaim.h"

#include "base/clock.h"

#include <dirent.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

/* Thread IDs are listed in the order of creation. */
static pid_t newest_thread(void)
{
    DIR *tasks = opendir("/proc/self/task");
    pid_t newest = 0;
    for (const struct dirent *entry = NULL; (entry = readdir(tasks));)
        newest = (pid_t)strtol(entry->d_name, NULL, 10);
    OK(closedir(tasks));
    return newest;
}

static pid_t start_the_reclaimer(void)
{
    CUdeviceptr block = allocate(ON_DEVICE, 4 * MIB);
    pid_t before = newest_thread();
    OK(cu.MemFree(block));
    CHECK(newest_thread() != before);
    return newest_thread();
}

CASE(the_thread_does_not_inherit_a_single_core)
{
    use_settings("GPUPOOL_IDLE_RELEASE=never");
    cpu_set_t all;
    cpu_set_t cpus;
    OK(sched_getaffinity(0, sizeof all, &all));
    CPU_ZERO(&cpus);
    CPU_SET((size_t)sched_getcpu(), &cpus);
    OK(sched_setaffinity(0, sizeof cpus, &cpus));
    OK(sched_getaffinity(start_the_reclaimer(), sizeof cpus, &cpus));
    CHECK(CPU_EQUAL(&cpus, &all));
}

CASE(the_thread_does_not_inherit_a_real_time_priority)
{
    use_settings("GPUPOOL_IDLE_RELEASE=never");
    if (sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){.sched_priority = 1}) != 0)
        check_skip("real-time priority is not allowed");
    CHECK_EQUAL(sched_getscheduler(start_the_reclaimer()), SCHED_OTHER);
}

/* Runs before main() makes the context, as a service manager would. */
__attribute__((constructor)) static void confine_from_the_start(void)
{
    static const unsigned calls[] = {
        SYS_shmget,       SYS_shmctl, SYS_shmat, SYS_sched_setaffinity, SYS_sched_setscheduler,
        SYS_get_mempolicy};
    size_t count = strtoul(getenv("TEST_FORBIDDEN_CALLS") ?: "0", NULL, 10);
    for (size_t i = 0; i < count && i < sizeof calls / sizeof *calls; i++)
        forbid_system_call(calls[i], SECCOMP_RET_KILL_PROCESS);
}

/* The real driver makes some of the last two calls itself. */
CASE(no_system_call_is_made_that_the_case_does_not_need)
{
    if (access("/sys/devices/system/node/node1", F_OK) == 0)
        check_skip("the machine has several NUMA nodes");
    use_settings(gpu_is_simulated() ? "TEST_FORBIDDEN_CALLS=6" : "TEST_FORBIDDEN_CALLS=4");
    cache(ON_DEVICE, 128 * MIB);
    OK(try_free(ON_HOST, allocate(ON_HOST, 32 * MIB)));
    CHECK(entry_of(getpid()) && available() > 0);
}

CASE(a_process_that_confines_itself_gets_no_thread_and_a_small_cache)
{
    forbid_system_call(SYS_clone, SECCOMP_RET_KILL_PROCESS);
    forbid_system_call(SYS_clone3, SECCOMP_RET_KILL_PROCESS);
    OK(cu.MemFree(allocate(ON_DEVICE, 4 * MIB)));
    for (int round = 0; round < 3; round++)
        OK(cu.MemFree(allocate(ON_DEVICE, 128 * MIB)));
    OK(try_free(ON_HOST, allocate(ON_HOST, 32 * MIB)));
    CHECK_EQUAL(cached(ON_DEVICE), 4 * MIB);
    _exit(0); /* a leak checker would start a thread */
}

CASE(a_process_that_confines_itself_registers_memory_as_the_driver_would)
{
    char path[] = "/dev/shm/registered.XXXXXX";
    int file = mkstemp(path);
    OK(unlink(path) || ftruncate(file, 32 * MIB));
    void *start = mmap(NULL, 32 * MIB, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    forbid_system_call(SYS_statfs, SECCOMP_RET_KILL_PROCESS);
    OK(cu.MemHostRegister(start, 32 * MIB, 0));
    _exit(0);
}

enum { STACK_SIZE = 1 << 20, UNTOUCHED = 0x5a, BLOCK_COUNT = 6 };

struct frees {
    __typeof__(cuMemFree_v2) *free;
    CUdeviceptr blocks[BLOCK_COUNT];
    size_t stack_used;
    char *stack;
};

static void *measure_frees(void *data)
{
    struct frees *frees = data;
    OK(cu.CtxSetCurrent(primary));
    char *top = __builtin_frame_address(0);
    memset(frees->stack, UNTOUCHED, (size_t)(top - frees->stack) - 512);
    for (int i = 0; i < BLOCK_COUNT; i++)
        OK(frees->free(frees->blocks[i]));
    frees->stack_used = (size_t)(top - frees->stack) - strspn(frees->stack, (char[]){UNTOUCHED, 0});
    return NULL;
}

static size_t stack_of_frees(__typeof__(cuMemAlloc_v2) *allocate_one,
                             __typeof__(cuMemFree_v2) *free_one)
{
    struct frees frees = {.free = free_one, .stack = aligned_alloc(4096, STACK_SIZE)};
    for (size_t i = 0; i < BLOCK_COUNT; i++)
        OK(allocate_one(&frees.blocks[i], (i + 1) * 8 * MIB));
    pthread_attr_t attributes;
    pthread_t thread = 0;
    OK(pthread_attr_init(&attributes) ||
       pthread_attr_setstack(&attributes, frees.stack, STACK_SIZE));
    OK(pthread_create(&thread, &attributes, measure_frees, &frees));
    thread_join(thread);
    free(frees.stack);
    return frees.stack_used;
}

/* The frees start the reclaimer, fill the cache and overflow it. The driver's free needs 6 KiB. */
CASE(a_free_needs_little_more_stack_than_the_drivers)
{
    size_t own = stack_of_frees(unhooked("cuMemAlloc_v2"), unhooked("cuMemFree_v2"));
    size_t pooled = stack_of_frees(cu.MemAlloc, cu.MemFree);
    fprintf(stderr, "The frees took %zu bytes, and the driver's %zu.\n", pooled, own);
    CHECK(pooled <= (gpu_is_simulated() ? 6000 : own + 1024));
}

static void *work_until_cancelled(void *unused)
{
    OK(cu.CtxSetCurrent(primary) || pthread_cancel(pthread_self()));
    cache(ON_DEVICE, 128 * MIB);
    OK(try_free(ON_HOST, allocate(ON_HOST, 32 * MIB)));
    CHECK_EQUAL(cu.MemAlloc(&(CUdeviceptr){0}, available() + 16 * MIB), CUDA_ERROR_OUT_OF_MEMORY);
    return unused;
}

CASE(no_call_is_a_cancellation_point)
{
    void *result = NULL;
    OK(pthread_join(thread_start(work_until_cancelled, NULL), &result));
    CHECK(result != PTHREAD_CANCELED);
    OK(cu.DevicePrimaryCtxReset(0));
}

enum { WORKER_COUNT = 200 };
static struct worker {
    pthread_t thread;
    sem_t stop;
    CUdeviceptr block;
    uint64_t nanoseconds;
} workers[WORKER_COUNT];

static void *free_when_stopped(void *data)
{
    struct worker *worker = data;
    OK(sem_wait(&worker->stop));
    uint64_t start = clock_nanoseconds();
    OK(cu.MemFree(worker->block));
    worker->nanoseconds = clock_nanoseconds() - start;
    return NULL;
}

/* A pause lasts 20 ms. On a crowded machine a few frees take as long without one. */
static void stop_workers(void)
{
    int pauses = 0;
    for (struct worker *worker = workers; worker < workers + WORKER_COUNT; worker++) {
        OK(sem_post(&worker->stop));
        thread_join(worker->thread);
        pauses += worker->nanoseconds >= 20 * (uint64_t)MILLISECOND;
    }
    if (pauses > WORKER_COUNT / 2)
        _exit(1);
}

CASE(threads_that_are_stopped_in_turn_at_exit_pause_once_in_all)
{
    OK(atexit(stop_workers));
    for (struct worker *worker = workers; worker < workers + WORKER_COUNT; worker++) {
        OK(sem_init(&worker->stop, 0, 0));
        worker->block = allocate(ON_DEVICE, 4096);
        worker->thread = thread_start(free_when_stopped, worker);
    }
}

CASE(a_forked_child_does_not_swallow_the_report_signal)
{
    use_settings("GPUPOOL_REPORT_SIGNAL=USR1");
    allocate(ON_DEVICE, 4096);
    int status = 0;
    pid_t child = fork();
    if (child == 0)
        _exit(raise(SIGUSR1));
    CHECK_EQUAL(waitpid(child, &status, 0), child);
    CHECK(WIFSIGNALED(status) && WTERMSIG(status) == SIGUSR1);
    OK(raise(SIGUSR1));
}
