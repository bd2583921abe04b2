/*
 * Usage: parent HABIT
 * Frees a block twice, which gpupool reports at once, in a host that reading symbols could disturb.
 */
#include "tests/faults/fault.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile sig_atomic_t signals, forks;

static void free_twice(void)
{
    void *block = NULL;
    OK(cudaMalloc(&block, 1000)); /* ALLOCATED */
    OK(cudaFree(block));          /* FIRST */
    REFUSED(cudaFree(block));     /* AGAIN */
}

static void count_signal(int number)
{
    (void)number;
    signals++;
}

static void count_fork(void)
{
    forks++;
}

/* Like the first process of a container, this one adopts every orphan. */
static void with_a_child_of_its_own(void)
{
    OK(prctl(PR_SET_CHILD_SUBREAPER, 1));
    CHECK(signal(SIGCHLD, count_signal) != SIG_ERR);
    pid_t child = fork();
    if (child == 0)
        _exit(7);
    OK(waitid(P_PID, (id_t)child, &(siginfo_t){0}, WEXITED | WNOWAIT));
    while (!signals)
        usleep(1000);
    OK(pthread_atfork(count_fork, NULL, NULL));

    free_twice();

    int status = 0;
    CHECK(wait(&status) == child && WEXITSTATUS(status) == 7);
    CHECK(waitpid(-1, NULL, WNOHANG | __WALL) < 0 && errno == ECHILD);
    CHECK_EQUAL(signals, 1);
    CHECK_EQUAL(forks, 0);
}

/* The lowest free descriptor is then one that the program expects to stay closed. */
static void with_closed(int descriptor)
{
    OK(close(descriptor));
    free_twice();
    CHECK(fcntl(descriptor, F_GETFD) < 0);
}

int main(int argc, char **argv)
{
    /* The driver opens its files now, and gpupool learns the program's path. */
    void *first = NULL;
    CHECK(argc == 2 && cudaMalloc(&first, 1) == 0 && cudaFree(first) == 0);
    if (strcmp(argv[1], "waits") == 0) {
        with_a_child_of_its_own();
    } else if (strcmp(argv[1], "closes-stdin") == 0) {
        with_closed(STDIN_FILENO);
    } else if (strcmp(argv[1], "closes-stdout") == 0) {
        with_closed(STDOUT_FILENO);
    } else if (strcmp(argv[1], "ignores-children") == 0) {
        CHECK(signal(SIGCHLD, SIG_IGN) != SIG_ERR);
        free_twice();
    } else {
        CHECK(strcmp(argv[1], "is-deleted") == 0 && unlink(argv[0]) == 0);
        free_twice();
    }
    return 0;
}
