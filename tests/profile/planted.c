/*
 * Usage: planted [MODE]
 * Without a mode, holds known amounts of every kind. A comment such as "holds 6" gives a line's
 * mebibytes at the peak.
 */
#include "tests/support/gpu.h"

#include <link.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

/* A template of Thrust's, with a version in its namespace and long arguments. */
#define THRUST(name) __asm__("_ZN6thrust23THRUST_300001_SM_900_NS" name "ISt6vectorIdSaIdEEEEvT_")

static bool leaks;

void temporary(void) THRUST("9temporary");
void temporary(void)
{
    CUdeviceptr block = 0;
    OK(cu.MemAlloc(&block, MIB));
    OK(!leaks && cu.MemFree(block));
}

void sort(void) THRUST("4sort");
void sort(void)
{
    temporary();
}

static void markup(void);

static void hold_every_kind(void)
{
    CUdeviceptr blocks[4] = {0};
    CUarray array = NULL;
    CUmemGenericAllocationHandle handle = 0;
    CUmemAllocationProp place = {.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                 .location.type = CU_MEM_LOCATION_TYPE_DEVICE};
    CUDA_ARRAY_DESCRIPTOR shape = {
        .Width = 1024, .Height = 1024, .Format = CU_AD_FORMAT_FLOAT, .NumChannels = 1};
    void *pinned = NULL;
    void *own = aligned_alloc(4096, 2 * MIB);
    for (int i = 0; i < 2; i++)
        OK(cu.MemAlloc(&blocks[i], 20 * MIB));                         /* holds 40 */
    OK(cu.MemAllocAsync(&blocks[2], 12 * MIB, NULL));                  /* holds 12 */
    OK(cu.MemAllocManaged(&blocks[3], 6 * MIB, CU_MEM_ATTACH_GLOBAL)); /* holds 6 */
    OK(cu.ArrayCreate(&array, &shape));                                /* holds 4 */
    OK(cu.MemCreate(&handle, 8 * MIB, &place, 0));                     /* holds 8 */
    OK(cu.MemHostAlloc(&pinned, 3 * MIB, 0));                          /* holds 3 */
    OK(cu.MemHostRegister(own, 2 * MIB, 0));                           /* holds 2 */
    usleep(150000); /* so that none of them is short-lived */
    OK(cu.MemFree(blocks[0]) || cu.MemFreeAsync(blocks[2], NULL) || cu.MemFree(blocks[3]));
    OK(cu.ArrayDestroy(array) || cu.MemRelease(handle) || cu.MemHostUnregister(own));
    free(own);
}

/* The last block brings the GPU to within 1 MiB of its peak. */
static void plant(void)
{
    CUdeviceptr block = 0;
    OK(cu.MemAlloc(&block, 60 * MIB)); /* holds 0 */
    OK(cu.MemFree(block));
    hold_every_kind();
    for (int i = 0; i < 100; i++)
        sort();
    for (int i = 0; i < 10; i++)
        markup();
    OK(cu.MemAlloc(&block, 49 * MIB)); /* holds 0 */
}

static void descend(unsigned path, int levels) // NOLINT(misc-no-recursion)
{
    if (levels == 0)
        temporary();
    else if (path & 1)
        descend(path >> 1, levels - 1); // NOLINT(bugprone-branch-clone)
    else
        descend(path / 2, levels - 1);
}

static void end_suddenly(int status)
{
    _exit(status);
}

static void *watch(void *unused)
{
    end_suddenly(9);
    return unused;
}

/* Called with a lock of the loader's that reading symbols needs. */
static int get_stuck(struct dl_phdr_info *module, size_t size, void *watchdog)
{
    (void)module;
    (void)size;
    return pthread_create(watchdog, NULL, watch, NULL) || pause();
}

/* Overwrites the environment, as setproctitle() does. */
static void wipe_first_environment(void)
{
    for (char **entry = environ; *entry; entry++) {
        char *copy = strdup(*entry);
        memset(*entry, 0, strlen(*entry));
        *entry = copy;
    }
}

/* Three processes hold 1, 2 and 3 MiB: a forked worker, a new program, and their parent. */
static void start_family(char *program)
{
    if (getenv("HAS_TITLE"))
        wipe_first_environment();
    if (fork() == 0) {
        CHECK(gpu_load() && gpu_use(0) && allocate(ON_DEVICE, MIB));
        _exit(0);
    }
    if (fork() == 0)
        _exit(execl(program, program, "child", NULL));
    for (int status = 0; wait(&status) > 0;)
        OK(status);
}

static void *fail_and_exit(void *unused)
{
    gpu_use(0);
    CHECK(try_allocate(ON_DEVICE, &(CUdeviceptr){0}, MIB * MIB));
    exit(0);
    return unused;
}

static void exit_on_a_small_stack(void)
{
    pthread_attr_t small;
    OK(pthread_attr_init(&small) || pthread_attr_setstacksize(&small, (size_t)PTHREAD_STACK_MIN));
    OK(pthread_create(&(pthread_t){0}, &small, fail_and_exit, NULL));
    pause();
}

static void free_in_a_child_without_fork_handlers(void)
{
    CUdeviceptr block = allocate(ON_DEVICE, MIB);
    int status = 0;
    if (syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0) == 0) {
        cu.MemFree(block);
        syscall(SYS_exit_group, 0);
    }
    CHECK(wait(&status) > 0 && status == 0);
}

/* From now on, every thread kills the process if it makes either call. */
static void forbid(unsigned call, unsigned other)
{
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 2, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, other, 1, 0),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
    };
    struct sock_fprog filter = {.len = sizeof steps / sizeof *steps, .filter = steps};
    OK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
    OK(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC, &filter) != 0);
}

/* The record has to grow, and is due on disk twice. */
static void work_in_a_sandbox(void)
{
    usleep(400000); /* between two of the record's writes */
#ifdef SYS_rename
    forbid(SYS_rename, SYS_unlink);
#else
    forbid(SYS_renameat, SYS_unlinkat);
#endif
    for (unsigned path = 0; path < 2000; path++)
        descend(path, 15);
    usleep(1600000);
    raise(SIGKILL);
}

int main(int argc, char **argv)
{
    const char *mode = argc > 1 ? argv[1] : "";
    if (strcmp(mode, "family") == 0)
        start_family(argv[0]);
    CHECK(gpu_load());
    gpu_use(0);
    if (!*mode)
        plant();
    else if ((leaks = strcmp(mode, "thrust") == 0))
        sort();
    else
        allocate(ON_DEVICE, strcmp(mode, "child") == 0 ? 2 * MIB : 3 * MIB);
    for (unsigned path = 0; strcmp(mode, "crowd") == 0 && path < 25000; path++)
        descend(path, 15);
    if (strcmp(mode, "handler") == 0 && signal(SIGUSR2, end_suddenly) != SIG_ERR)
        raise(SIGUSR2);
    if (strcmp(mode, "watchdog") == 0)
        dl_iterate_phdr(get_stuck, &(pthread_t){0});
    if (strcmp(mode, "abort") == 0 && try_allocate(ON_DEVICE, &(CUdeviceptr){0}, MIB * MIB))
        raise(SIGKILL);
    if (strcmp(mode, "small-stack") == 0)
        exit_on_a_small_stack();
    if (strcmp(mode, "clone") == 0)
        free_in_a_child_without_fork_handlers();
    if (strcmp(mode, "sandbox") == 0)
        work_in_a_sandbox();
    return 0;
}

#line 1 "</script><img src=x onerror=alert(1)>'\"&amp;<!--.c"
static void markup(void)
{
    temporary();
}
