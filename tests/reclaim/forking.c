/* What a fork costs and waits for. */
#include "tests/reclaim/reclaim.h"

#include "base/clock.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

/* Runs before main() loads the driver. */
__attribute__((constructor)) static void count_faults_of_a_fork(void)
{
    if (!getenv("TEST_COUNTS_FAULTS_OF_A_FORK"))
        return;
    struct rusage usage;
    fork_and_join();
    OK(getrusage(RUSAGE_CHILDREN, &usage));
    printf("%ld\n", usage.ru_minflt);
    exit(0);
}

static bool delays_next_start;
static void *(*delayed)(void *);
static atomic_bool has_started;

static void *start_slowly(void *argument)
{
    usleep(5000);
    has_started = true;
    return delayed(argument);
}

/* This wrapper stands in for a sanitizer, whose own code runs first in each new thread. */
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                   void *argument)
{
    __typeof__(pthread_create) *create = NULL;
    *(void **)&create = dlsym(RTLD_NEXT, "pthread_create");
    if (delays_next_start) {
        delays_next_start = false;
        delayed = run;
        run = start_slowly;
    }
    return create(thread, attributes, run, argument);
}

CASE(a_fork_waits_for_the_thread_to_start)
{
    int status = 0;
    skip_on_a_real_gpu(); /* its driver starts threads of its own */
    CUdeviceptr block = allocate(ON_DEVICE, 4 * MIB);
    delays_next_start = true;
    OK(cu.MemFree(block));
    CHECK(delayed);
    uint64_t began = clock_nanoseconds();
    pid_t child = fork();
    if (child == 0) /* on a crowded machine, the fork may have given up waiting */
        _exit(!has_started && clock_nanoseconds() - began < 100 * MILLISECOND);
    CHECK_EQUAL(waitpid(child, &status, 0), child);
    OK(status);
}
