/* opener TASK LIBRARY FLAGS: loads a library, with the flags "lazy" or "now" and perhaps "deep". */
#include "tests/support/gpu.h"

#include <dlfcn.h>
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

static const char *path;
static int flags;

static void *open_library(void)
{
    void *library = dlopen(path, flags);
    CHECK(library && !dlerror());
    return library;
}

static void *pinned_block(void)
{
    return host_pointer(allocate(ON_HOST, 4096));
}

static void have_blocks_consumed(void *library)
{
    static const char *const routes[] = {"call", "table", "handle", "default", "next"};
    CUresult (*consume)(const char *, void *) = dlsym(library, "consume");
    for (size_t i = 0; i < sizeof routes / sizeof *routes; i++)
        OK(consume(routes[i], pinned_block()));
}

static void start_driver(void)
{
    CHECK(gpu_load());
    gpu_use(0);
}

/* The second load may be at the same address as the first. */
static void load_after_the_driver(void)
{
    start_driver();
    pinned_block(); /* so that the others lie inside a segment */
    for (int round = 0; round < 2; round++) {
        char block[24];
        snprintf(block, sizeof block, "%llu", allocate(ON_DEVICE, 1000));
        setenv("EARLY_BLOCK", block, 1);
        void *library = open_library();
        have_blocks_consumed(library);
        OK(dlclose(library));
    }
}

static void load_before_the_driver(void)
{
    void *library = open_library();
    start_driver();
    pinned_block();
    have_blocks_consumed(library);
}

static void load_with_unprotecting_refused(void)
{
    start_driver();
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_mprotect, 0, 3),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[2])),
        BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, PROT_WRITE, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog filter = {.len = sizeof rules / sizeof *rules, .filter = rules};
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter))
        check_skip("no seccomp filter can be installed");
    open_library();
}

static void print_protections(void)
{
    open_library();
    FILE *maps = fopen("/proc/self/maps", "r");
    CHECK(maps);
    for (char line[1024]; fgets(line, sizeof line, maps);)
        if (strstr(line, basename(path)))
            printf("%.4s\n", strchr(line, ' ') + 1);
    fclose(maps);
}

static void check_missing(void *handle)
{
    CHECK(!dlsym(handle, "cuMemFreeHost"));
    const char *error = dlerror();
    CHECK(error && strstr(error, "cuMemFreeHost"));
}

/* The driver is in the library's scope, and at first not in the program's. */
static void probe_for_the_driver(void)
{
    void *library = open_library();
    CHECK(dlsym(library, "cuMemFreeHost"));
    check_missing(RTLD_DEFAULT);
    check_missing(dlopen(NULL, RTLD_NOW));
    CHECK(dlopen("libcuda.so.1", RTLD_NOW | RTLD_GLOBAL));
    CHECK_EQUAL(dlsym(RTLD_DEFAULT, "cuMemFreeHost"), dlsym(library, "cuMemFreeHost"));
}

int main(int argc, char **argv)
{
    CHECK(argc == 4);
    const char *task = argv[1];
    path = argv[2];
    flags = (strstr(argv[3], "lazy") ? RTLD_LAZY : RTLD_NOW) |
            (strstr(argv[3], "deep") ? RTLD_DEEPBIND : 0);
    if (strcmp(task, "after") == 0)
        load_after_the_driver();
    else if (strcmp(task, "before") == 0)
        load_before_the_driver();
    else if (strcmp(task, "refused") == 0)
        load_with_unprotecting_refused();
    else if (strcmp(task, "protections") == 0)
        print_protections();
    else if (strcmp(task, "probe") == 0)
        probe_for_the_driver();
    else
        return ((int (*)(void))dlsym(open_library(), task))();
    return 0;
}
