/* How often frees wait for the GPU, by the simulated driver's count of calls. */
#include "tests/contract/contract.h"

#include <signal.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { THREAD_COUNT = 8, FREES_OF_A_THREAD = 20, FREES = THREAD_COUNT * FREES_OF_A_THREAD };
enum { WORK_NANOSECONDS = 100000, STALL_NANOSECONDS = 1000000, LATEST_STALL_NANOSECONDS = 80000 };

/* Multiplies the work and the stalls, which must outlast the other steps of a free. */
static _Atomic long scale = 1;

/* Counts every call with which a free could wait. */
static size_t count_waits(void)
{
    return calls_of("cuEventSynchronize") + calls_of("cuCtxSynchronize") + calls_of("cuMemFree_v2");
}

static void work(void *finished)
{
    nanosleep(&(struct timespec){.tv_nsec = scale * WORK_NANOSECONDS}, NULL);
    ++*(_Atomic int *)finished;
}

static void stall(int number)
{
    (void)number;
    // NOLINTNEXTLINE(*-signal-handler,cert-sig*): it is a plain system call
    nanosleep(&(struct timespec){.tv_nsec = scale * STALL_NANOSECONDS}, NULL);
}

static timer_t create_own_timer(void)
{
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID,
                             .sigev_signo = SIGALRM,
                             ._sigev_un._tid = (pid_t)syscall(SYS_gettid)};
    timer_t timer = NULL;
    OK(timer_create(CLOCK_MONOTONIC, &event, &timer));
    return timer;
}

/*
 * A signal stalls each free at a random point, so that the waits of other threads begin and end
 * inside it even on one busy core. Whoever waits, the thread's work has ended after the free.
 */
static void *free_with_stalls(void *unused)
{
    static _Atomic uint64_t next_seed;
    uint64_t seed = next_seed++;
    _Atomic int finished = 0;
    OK(cu.CtxSetCurrent(primary));
    CUstream stream = gpu_stream();
    timer_t timer = create_own_timer();
    for (int launched = 1; launched <= FREES_OF_A_THREAD; launched++) {
        CUdeviceptr block = allocate(ON_DEVICE, 1000);
        OK(cu.LaunchHostFunc(stream, work, (void *)&finished));
        long delay = 1 + (long)random_below(&seed, LATEST_STALL_NANOSECONDS >> launched % 4);
        OK(timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = delay}, NULL));
        OK(cu.MemFree(block));
        CHECK_EQUAL(finished, launched);
    }
    OK(timer_delete(timer));
    return unused;
}

static size_t waits_of_threads(int count)
{
    pthread_t threads[THREAD_COUNT];
    size_t before = count_waits();
    for (int i = 0; i < count; i++)
        threads[i] = thread_start(free_with_stalls, NULL);
    for (int i = 0; i < count; i++)
        thread_join(threads[i]);
    return count_waits() - before;
}

/*
 * Nearly every round shares several waits, once the scale suits the machine and the build. Without
 * sharing, no round ever does.
 */
CASE(frees_that_overlap_share_a_wait)
{
    enum { ROUND_LIMIT = 60, SCALE_LIMIT = 32 };
    use_settings("GPUPOOL_IDLE_RELEASE=never");
    signal(SIGALRM, stall);
    CHECK_EQUAL(waits_of_threads(1), FREES_OF_A_THREAD);
    bool has_shared = false;
    for (int round = 0; round < ROUND_LIMIT && !has_shared; round++) {
        has_shared = waits_of_threads(THREAD_COUNT) < FREES;
        scale = MIN(2 * scale, SCALE_LIMIT);
    }
    CHECK(has_shared);
}
