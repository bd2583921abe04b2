/* The pool's own work, when a call arrives on top of it, overtakes it or makes it fail. */
#include "tests/contract/contract.h"

#include <dlfcn.h>
#include <search.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

static _Atomic bool is_armed, fails_once;

/* The pool calls tsearch() with its lock held, as it records a new segment. */
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
void *tsearch(const void *key, void **root, int (*compare)(const void *, const void *))
{
    if (is_armed) {
        is_armed = false;
        raise(SIGINT);
    }
    if (atomic_exchange(&fails_once, false))
        return NULL;
    __typeof__(tsearch) *next = dlsym(RTLD_NEXT, "tsearch");
    return next(key, root, compare);
}

CASE(a_block_allocated_ahead_goes_back_if_it_cannot_be_recorded)
{
    use_settings("GPUPOOL_DEVICE_PREALLOC=64M:1");
    size_t before = 0;
    size_t after = 0;
    OK(cu.MemGetInfo(&before, NULL));
    fails_once = true;
    OK(cu.MemFree(allocate(ON_DEVICE, 2 * MIB)));
    OK(cu.MemGetInfo(&after, NULL));
    CHECK(before - after < 64 * MIB);
}

static void interrupt_the_lock_holder(void (*handler)(int))
{
    signal(SIGINT, handler);
    is_armed = true;
    allocate(ON_DEVICE, 20 * MIB);
    CHECK(false);
}

static CUdeviceptr live;

static void clean_up_and_exit(int number)
{
    size_t bytes = 0;
    OK(cu.MemFree(live));
    OK(cu.MemGetInfo(&bytes, NULL));
    CHECK(is_known(allocate(ON_HOST, 1000)));
    OK(cu.DevicePrimaryCtxReset(0));
    exit(number != SIGINT);
}

CASE(a_signal_handler_may_clean_up_on_top_of_the_lock)
{
    live = allocate(ON_DEVICE, 1000);
    interrupt_the_lock_holder(clean_up_and_exit);
}

static _Atomic int step;

static void *ask_twice(void *unused)
{
    OK(cu.CtxSetCurrent(primary));
    for (int round = 0; round < 2; round++) {
        size_t size = 0;
        while (step < 2 * round)
            usleep(1000);
        OK(cu.MemGetAddressRange(NULL, &size, live + 8) || cu.MemFree(0));
        CHECK_EQUAL(size, 1000);
        step++;
    }
    return unused;
}

static void await_the_answers(int number)
{
    step++;
    for (int i = 0; i < 20000 && step < 3; i++)
        usleep(1000);
    _exit(number != SIGINT || step < 3);
}

CASE(a_repeated_query_and_a_null_free_do_not_take_the_lock)
{
    CUdeviceptr other = allocate(ON_DEVICE, 20 * MIB);
    live = allocate(ON_DEVICE, 1000);
    pthread_detach(thread_start(ask_twice, NULL));
    while (step < 1)
        usleep(1000);
    OK(cu.MemFree(other));
    CHECK_EQUAL(allocate(ON_DEVICE, 20 * MIB), other);
    interrupt_the_lock_holder(await_the_answers);
}

CASE(a_query_is_not_answered_from_an_earlier_owner)
{
    for (size_t size = 1000; size > 900; size--) {
        size_t found = 0;
        CUdeviceptr block = allocate(ON_DEVICE, size);
        OK(cu.MemGetAddressRange(NULL, &found, block) || cu.MemFree(block));
        CHECK(found == size && !is_known(block));
    }
}

/* The handler's free waits for the stream, in which a callback of the pool's needs the lock. */
CASE(a_signal_handler_may_wait_for_the_pools_callback)
{
    use_settings("GPUPOOL_DEVICE_SPLIT=on");
    struct hold hold = hold_prepare();
    CUdeviceptr carved = allocate(ON_DEVICE, 1000);
    live = allocate(ON_DEVICE, 1000);
    hold_briefly(&hold);
    OK(cu.MemFreeAsync(carved, hold.stream));
    interrupt_the_lock_holder(clean_up_and_exit);
}

static void *free_pinned_block(void *block)
{
    OK(cu.MemFreeHost(block));
    return NULL;
}

/* A pinned free beside a capture waits by freeing a token, in the block's own context. */
CASE(a_context_is_not_destroyed_under_a_token)
{
    use_settings("SIM_SLOW=cuCtxPushCurrent_v2");
    CUstream stream = gpu_stream();
    CUcontext context = create_context(0);
    CUdeviceptr block = allocate(ON_HOST, 1000);
    OK(cu.CtxSetCurrent(primary));
    OK(cu.StreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_RELAXED));
    pthread_t thread = thread_start(free_pinned_block, host_pointer(block));
    while (is_known(block))
        usleep(100);
    OK(cu.CtxDestroy(context));
    thread_join(thread);
    OK(cu.StreamDestroy(stream));
}

/* The suite runs this case over a library whose free calls a hooked function. */
CASE(a_context_may_be_destroyed_during_a_release)
{
    use_settings("GPUPOOL_DEVICE_CACHE_LIMIT=4M SIM_SLOW=cuMemFreeAsync");
    CUcontext contexts[] = {create_context(0), create_context(0)};
    CUdeviceptr blocks[] = {allocate(ON_DEVICE, 4 * MIB), allocate(ON_DEVICE, 4 * MIB)};
    OK(cu.MemFree(blocks[0]));
    pthread_t thread = thread_start(free_device_block, host_pointer(blocks[1]));
    while (is_known(blocks[1]))
        usleep(100);
    usleep(20000);
    OK(cu.CtxDestroy(contexts[0]));
    OK(cu.CtxDestroy(contexts[1]));
    thread_join(thread);
}

static void *allocate_a_segment(void *unused)
{
    OK(cu.CtxSetCurrent(primary));
    allocate(ON_DEVICE, 20 * MIB);
    return unused;
}

/* The suite runs this case over a library with a lock, which the main thread takes here. */
CASE(a_miss_does_not_wait_for_ever_behind_another)
{
    use_settings("GPUPOOL_DEVICE_SPLIT=on");
    static pthread_mutex_t stand_in = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_t *lock = dlsym(RTLD_DEFAULT, "beneath_lock") ?: &stand_in;
    OK(pthread_mutex_lock(lock));
    pthread_t thread = thread_start(allocate_a_segment, NULL);
    usleep(50000);
    allocate(ON_DEVICE, 20 * MIB);
    OK(pthread_mutex_unlock(lock));
    thread_join(thread);
}

static void *allocate_in_stream(void *stream)
{
    OK(cu.CtxSetCurrent(primary));
    OK(cu.MemAllocAsync(&live, 4 * MIB, stream));
    return NULL;
}

CASE(a_capture_may_begin_while_a_stream_ordered_block_is_recorded)
{
    use_settings("SIM_SLOW=cuPointerGetAttributes");
    CUstream stream = gpu_stream();
    CUgraph graph = NULL;
    warm_up();
    pthread_t thread = thread_start(allocate_in_stream, gpu_stream());
    while (pool_attribute(CU_MEMPOOL_ATTR_USED_MEM_CURRENT) == 0)
        usleep(1000);
    OK(cu.StreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    thread_join(thread);
    OK(cu.StreamEndCapture(stream, &graph) || cu.GraphDestroy(graph));
}
