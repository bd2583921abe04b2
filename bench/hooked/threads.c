#include "bench/hooked/threads.h"

#include "bench/hooked/timing.h"

#include <stdatomic.h>
#include <unistd.h>

enum { INTERVAL_MICROSECONDS = 5000, WARMING_INTERVALS = 2, INTERVALS = 11 };

/* Each worker has cache lines of its own, so that counting does not slow the others. */
static struct worker {
    _Alignas(128) atomic_ulong steps;
    CUstream stream;
    pthread_t thread;
} workers[THREAD_COUNT];

static CUcontext context;
static void (*repeated_step)(CUstream);
static atomic_bool is_over;

static void *work(void *argument)
{
    struct worker *worker = argument;
    OK(cu.CtxSetCurrent(context));
    for (unsigned long steps = 1; !is_over; steps++) {
        repeated_step(worker->stream);
        atomic_store_explicit(&worker->steps, steps, memory_order_relaxed);
    }
    OK(cu.StreamSynchronize(worker->stream));
    return NULL;
}

static void start_workers(void)
{
    OK(cu.CtxGetCurrent(&context));
    is_over = false;
    for (struct worker *worker = workers; worker < workers + THREAD_COUNT; worker++) {
        worker->stream = worker->stream ?: gpu_stream();
        worker->steps = 0;
    }
    for (struct worker *worker = workers; worker < workers + THREAD_COUNT; worker++)
        worker->thread = thread_start(work, worker);
    for (const struct worker *worker = workers; worker < workers + THREAD_COUNT; worker++)
        while (worker->steps == 0)
            usleep(100);
}

static unsigned long steps_so_far(void)
{
    unsigned long sum = 0;
    for (int i = 0; i < THREAD_COUNT; i++)
        sum += workers[i].steps;
    return sum;
}

static double time_interval(void)
{
    double start = microseconds();
    unsigned long before = steps_so_far();
    unsigned long after = before;
    while (after == before) {
        usleep(INTERVAL_MICROSECONDS);
        after = steps_so_far();
    }
    return (microseconds() - start) / (double)(after - before);
}

void time_in_threads(const char *name, void (*step)(CUstream))
{
    double times[WARMING_INTERVALS + INTERVALS];
    repeated_step = step;
    start_workers();
    for (int i = 0; i < WARMING_INTERVALS + INTERVALS; i++)
        times[i] = time_interval();
    is_over = true;
    for (int i = 0; i < THREAD_COUNT; i++)
        thread_join(workers[i].thread);
    print_row(name, median_of(times + WARMING_INTERVALS, INTERVALS));
}
