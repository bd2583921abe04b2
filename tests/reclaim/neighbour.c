/* The other process of a case: this program again, taking orders through its standard input. */
#include "include/gpupool.h"
#include "tests/reclaim/reclaim.h"

#include <dlfcn.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { VARIABLE_LIMIT = 1000 };

struct message {
    size_t order, size;
};

void forbid_system_call(unsigned number, unsigned action)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, action),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    OK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
    OK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){.len = 4, .filter = rules}));
}

static void await_end_of_orders(void)
{
    CHECK_EQUAL(read(STDIN_FILENO, &(char){0}, 1), 0);
}

/* Runs before main() makes the context. The other user may not be able to read the build. */
__attribute__((constructor)) static void confine(void)
{
    if (getenv("TEST_AS_NOBODY")) {
        CHECK(dlopen("libcuda.so.1", RTLD_NOW));
        OK(setuid(NOBODY));
    }
    if (getenv("TEST_EXITS_SLOWLY"))
        OK(atexit(await_end_of_orders));
}

static size_t obey(struct message message)
{
    CUdeviceptr block = 0;
    switch (message.order) {
    case CACHE_DEVICE:
        cache(ON_DEVICE, message.size);
        return cached(ON_DEVICE);
    case CACHE_PINNED:
        cache(ON_HOST, message.size);
        return cached(ON_HOST);
    case CACHE_OTHER_KINDS:
        cycle_in_stream(message.size, NULL);
        return cu.ArrayDestroy(create_array(message.size));
    case COUNT_PINNED:
        return cached(ON_HOST);
    case TAKE:
        return cu.MemAlloc(&block, message.size);
    case LEAVE_ONLY:
        return allocate(ON_DEVICE, vacant() - message.size);
    case TRIM:
        gpupool_trim();
        return 0;
    case RUN_KERNEL: {
        struct hold hold = hold_prepare();
        hold_until_released(&hold);
        return 0;
    }
    case CHURN:
        return churn(message.size);
    case RESET:
        return cu.DevicePrimaryCtxReset(0);
    case BECOME_NOBODY:
        return (size_t)setuid(NOBODY);
    case EXEC:
        return (size_t)execlp("cat", "cat", NULL);
    case EXIT:
        exit(0);
    default:
        return cached(ON_DEVICE);
    }
}

static void *serve(void *unused)
{
    struct message message;
    OK(cu.CtxSetCurrent(primary));
    if (getenv("TEST_WITHOUT_SHARED_MEMORY"))
        OK(setrlimit(RLIMIT_FSIZE, &(struct rlimit){.rlim_cur = 0, .rlim_max = 0}));
    while (read(STDIN_FILENO, &message, sizeof message) == sizeof message) {
        size_t answer = obey(message);
        CHECK_EQUAL(write(STDIN_FILENO, &answer, sizeof answer), sizeof answer);
        if (message.order == END_MAIN_THREAD) {
            thread_start(serve, unused);
            pthread_exit(NULL);
        }
    }
    _exit(0);
}

void share_the_card(const char *settings)
{
    if (getenv("TEST_IS_NEIGHBOUR"))
        serve(NULL);
    char path[32];
    if (!getenv("SIM_CARD")) {
        snprintf(path, sizeof path, "/proc/self/fd/%d", memfd_create("card", 0));
        OK(setenv("SIM_CARD", path, 1));
    }
    use_settings(settings ?: "GPUPOOL_SHARING=on");
}

/* The library takes the last of two settings, and getenv() the first. */
static void list_variables(char **list, const char *setting)
{
    size_t count = 0;
    list[count++] = (char *)(setting ?: "TEST_IS_NEIGHBOUR=1");
    for (char **at = environ; *at && count < VARIABLE_LIMIT - 4; at++)
        list[count++] = *at;
    list[count++] = (char *)"TEST_IS_NEIGHBOUR=1";
    list[count++] = (char *)"GPUPOOL_IDLE_RELEASE=never";
    list[count++] = list[0];
    list[count] = NULL;
}

struct neighbour neighbour_start(const char *setting)
{
    char *variables[VARIABLE_LIMIT];
    list_variables(variables, setting);
    int ends[2];
    OK(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends));
    posix_spawn_file_actions_t actions;
    OK(posix_spawn_file_actions_init(&actions));
    OK(posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO));
    struct neighbour neighbour = {.socket = ends[0]};
    OK(posix_spawn(&neighbour.process, "/proc/self/exe", &actions, NULL, arguments, variables));
    OK(posix_spawn_file_actions_destroy(&actions));
    OK(close(ends[1]));
    neighbour_do(neighbour, COUNT_DEVICE, 0);
    return neighbour;
}

void neighbour_tell(struct neighbour neighbour, enum order order, size_t size)
{
    struct message message = {.order = order, .size = size};
    CHECK_EQUAL(write(neighbour.socket, &message, sizeof message), sizeof message);
}

size_t neighbour_answer(struct neighbour neighbour)
{
    size_t answer = 0;
    CHECK_EQUAL(read(neighbour.socket, &answer, sizeof answer), sizeof answer);
    return answer;
}

size_t neighbour_do(struct neighbour neighbour, enum order order, size_t size)
{
    neighbour_tell(neighbour, order, size);
    return neighbour_answer(neighbour);
}

void neighbour_reap(struct neighbour neighbour)
{
    CHECK_EQUAL(waitpid(neighbour.process, NULL, 0), neighbour.process);
}
