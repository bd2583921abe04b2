/* ending HOW free|leave|write: uses a block, and then ends without running its exit handlers. */
#include "tests/faults/fault.h"

#include <signal.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static void end(const char *how)
{
    if (strcmp(how, "_exit") == 0)
        _exit(0);
    if (strcmp(how, "quick_exit") == 0)
        quick_exit(0);
    if (strcmp(how, "exit_group") == 0) /* as a Go program does */
        syscall(SYS_exit_group, 0);
    if (strcmp(how, "exec") == 0)
        execlp("true", "true", (char *)NULL);
    if (strcmp(how, "signal") == 0)
        raise(SIGKILL);
}

/* Workers that never allocate may end as they like. */
static void run_workers(void)
{
    const char *const ways[] = {"_exit", "exit_group", "exec", "signal"};
    for (size_t i = 0; i < sizeof ways / sizeof *ways; i++) {
        if (fork() == 0)
            end(ways[i]);
        OK(wait(NULL) < 0);
    }
    // NOLINTNEXTLINE(clang-analyzer-security.insecureAPI.vfork): its child shares all our memory
    if (vfork() == 0)
        _exit(0);
    OK(wait(NULL) < 0);
}

int main(int argc, char **argv)
{
    void *block = NULL;
    OK(argc != 3 || cudaMallocHost(&block, 4096)); /* ALLOCATED */
    OK(strcmp(argv[2], "leave") != 0 && cudaFreeHost(block));
    if (strcmp(argv[2], "write") == 0)
        memset(block, 1, 1);
    run_workers();
    end(argv[1]);
    return 0;
}
