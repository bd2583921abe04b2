/* A process that runs for weeks. The suites also run it with stacks and the report signal on. */
#include "tests/contract/contract.h"

#include <malloc.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

enum { ROUND = 5000, PATH_BITS = 15 };

/* Each path is another call stack. */
// NOLINTNEXTLINE(misc-no-recursion)
static void call_from(unsigned path, int bits, void (*call)(unsigned))
{
    if (bits == 0)
        call(path);
    else if (path >> --bits & 1)
        call_from(path, bits, call); // NOLINT(bugprone-branch-clone)
    else
        call_from(path, bits, call);
}

#if !__GLIBC_PREREQ(2, 33)
#define mallinfo2 mallinfo
#endif

static size_t heap_after(void (*work)(unsigned), unsigned first_round, unsigned rounds)
{
    for (unsigned i = first_round * ROUND; i < (first_round + rounds) * ROUND; i++)
        work(i);
    struct mallinfo2 heap = mallinfo2();
    return (size_t)heap.uordblks + (size_t)heap.hblkhd;
}

/* To keep even 40 bytes for each of the later calls would be too much. */
static void check_bounded(void (*work)(unsigned))
{
    size_t settled = heap_after(work, 0, 3);
    CHECK(heap_after(work, 3, 3) < settled + 3 * ROUND * 40);
}

static void free_twice(unsigned number)
{
    CUdeviceptr block = allocate(ON_DEVICE, 1 + number % 4096);
    OK(cu.MemFree(block));
    CHECK(cu.MemFree(block) != CUDA_SUCCESS);
}

static void run_out(unsigned number)
{
    CUdeviceptr block = 0;
    CHECK_EQUAL(cu.MemAlloc(&block, 1024 * GIB + number), CUDA_ERROR_OUT_OF_MEMORY);
}

static void misuse(unsigned number)
{
    call_from(number, PATH_BITS, run_out);
    call_from(number, PATH_BITS, free_twice);
}

static void leave_to_a_reset(unsigned number)
{
    allocate(ON_DEVICE, 1 + number);
    if (number % 100 == 99) {
        OK(cu.DevicePrimaryCtxReset(0));
        gpu_use(0);
    }
}

CASE(ever_new_stacks_and_misuses_are_not_all_kept)
{
    check_bounded(misuse);
}

CASE(ever_new_swept_blocks_are_not_all_kept)
{
    check_bounded(leave_to_a_reset);
}

static void *churn(void *stop)
{
    OK(cu.CtxSetCurrent(primary));
    for (unsigned i = 0; !*(_Atomic bool *)stop; i++) {
        CUdeviceptr block = allocate(i % KIND_COUNT, 1000);
        OK(try_free(i % KIND_COUNT, block));
    }
    return NULL;
}

CASE(a_signal_may_interrupt_any_call)
{
    _Atomic bool stop = false;
    if (!getenv("GPUPOOL_REPORT_SIGNAL"))
        signal(SIGUSR1, SIG_IGN);
    warm_up();
    pthread_t threads[] = {thread_start(churn, &stop), thread_start(churn, &stop)};
    for (int i = 0; i < 300; i++) {
        OK(pthread_kill(threads[i % 2], SIGUSR1));
        usleep(1000);
    }
    stop = true;
    thread_join(threads[0]);
    thread_join(threads[1]);
}
