/*
 * demo ROUNDS KIB [reuse]: eight workers, each with its own stream. In a round a worker allocates a
 * device buffer and a portable pinned one, copies in, increments and copies out; a stream callback
 * then starts another thread, which checks every element and frees both. With "reuse" the buffers
 * are kept instead, which no allocator can beat.
 *
 * Prints the microseconds per round, or "simulated". With no arguments, names the GPU.
 */
#include "tests/support/kernels.h"

#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { WORKERS = 8 };

struct worker {
    CUstream stream;
    CUdeviceptr device;
    uint32_t *host;
    uint32_t first; /* this round's elements count up from here */
    pthread_t checker;
    sem_t checker_started;
};

static CUcontext context;
static CUfunction increment;
static uint32_t rounds, elements;
static bool reuse;

static void *check_and_free(void *argument)
{
    const struct worker *worker = argument;
    const uint32_t *host = worker->host;
    uint32_t wrong = 0;
    for (uint32_t i = 0, count = elements; i < count; i++)
        wrong += host[i] != worker->first + i + 1;
    CHECK_EQUAL(wrong, 0);
    if (reuse)
        return NULL;
    OK(cu.CtxSetCurrent(context));
    OK(cu.MemFree(worker->device));
    OK(cu.MemFreeHost(worker->host));
    return NULL;
}

/* A callback may not call CUDA itself. */
static void start_checker(void *argument)
{
    struct worker *worker = argument;
    worker->checker = thread_start(check_and_free, worker);
    sem_post(&worker->checker_started);
}

static void run_round(struct worker *worker)
{
    size_t size = elements * sizeof(uint32_t);
    if (!reuse || !worker->host) {
        OK(cu.MemAlloc(&worker->device, size));
        OK(cu.MemHostAlloc((void **)&worker->host, size, CU_MEMHOSTALLOC_PORTABLE));
    }
    uint32_t *host = worker->host;
    for (uint32_t i = 0, count = elements, first = worker->first; i < count; i++)
        host[i] = first + i;

    OK(cu.MemcpyAsync(worker->device, (uintptr_t)host, size, worker->stream));
    OK(kernel_launch(increment, worker->device, elements, worker->stream));
    OK(cu.MemcpyAsync((uintptr_t)host, worker->device, size, worker->stream));
    OK(cu.LaunchHostFunc(worker->stream, start_checker, worker));
    OK(sem_wait(&worker->checker_started));
    thread_join(worker->checker);
}

static void *work(void *argument)
{
    struct worker *worker = argument;
    OK(cu.CtxSetCurrent(context));
    for (uint32_t round = 0; round < rounds; round++, worker->first += 2 * WORKERS)
        run_round(worker);
    return NULL;
}

static double microseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

static double run_workers(void)
{
    struct worker workers[WORKERS];
    pthread_t threads[WORKERS];
    for (unsigned i = 0; i < WORKERS; i++) {
        workers[i] = (struct worker){.stream = gpu_stream(), .first = 2 * i};
        OK(sem_init(&workers[i].checker_started, 0, 0));
    }
    double start = microseconds();
    for (int i = 0; i < WORKERS; i++)
        threads[i] = thread_start(work, &workers[i]);
    for (int i = 0; i < WORKERS; i++)
        thread_join(threads[i]);
    return (microseconds() - start) / rounds / WORKERS;
}

int main(int argc, char **argv)
{
    char name[256];
    if (!gpu_load() || cu.DeviceGetName(name, sizeof name, 0) != CUDA_SUCCESS)
        return 1;
    if (argc < 3)
        return puts(name) < 0;

    rounds = (uint32_t)strtoul(argv[1], NULL, 10);
    elements = (uint32_t)(strtoul(argv[2], NULL, 10) * KIB / sizeof(uint32_t));
    reuse = argc > 3;
    CHECK(rounds > 0 && elements > 0);
    context = gpu_use(0);
    increment = kernel_load("increment");
    double per_round = run_workers();
    if (gpu_is_simulated())
        puts("simulated");
    else
        printf("%.1f\n", per_round);
    return 0;
}
