/* Which calls a staged copy holds back, where that differs from a copy that the driver makes. */
#include "tests/staging/host.h"

static _Atomic CUdeviceptr block;

static void *upload(void *stream)
{
    static char zeros[EARNING];
    gpu_use(0);
    OK(cu.MemcpyHtoDAsync(block, zeros, EARNING, stream));
    return NULL;
}

/* The ring opens under the stream lock. */
static pthread_t begin_upload(CUstream stream)
{
    block = allocate(ON_DEVICE, EARNING);
    pthread_t thread = thread_start(upload, stream);
    AWAIT(seen.rings_opened > 0);
    return thread;
}

static void check_is_not_held_up(CUstream copying, CUstream later)
{
    struct hold hold = hold_prepare();
    struct hold other = hold_prepare();
    hold.stream = copying == CU_STREAM_PER_THREAD ? CU_STREAM_LEGACY : copying;
    other.stream = later;
    hold_for(&hold, UNTIL_RELEASED);
    pthread_t thread = begin_upload(copying);
    hold_for(&other, 0);
    CHECK(!hold_has_ended(&hold));
    hold.signals[0] = 1;
    thread_join(thread);
}

CASE(a_copy_in_the_legacy_stream_lets_a_non_blocking_one_launch)
{
    check_is_not_held_up(CU_STREAM_LEGACY, gpu_stream());
}

CASE(a_copy_in_a_non_blocking_stream_lets_the_legacy_one_launch)
{
    check_is_not_held_up(gpu_stream(), CU_STREAM_LEGACY);
}

CASE(a_copy_in_a_blocking_stream_lets_another_launch)
{
    check_is_not_held_up(blocking_stream(), blocking_stream());
}

CASE(a_copy_in_a_threads_stream_lets_another_threads_launch)
{
    check_is_not_held_up(CU_STREAM_PER_THREAD, CU_STREAM_PER_THREAD);
}

static void populate_slowly(void)
{
    usleep(5000);
}

CASE(a_freed_block_gets_no_new_owner_during_a_copy_to_it)
{
    use_settings("GPUPOOL_DEVICE_CACHE_LIMIT=50%");
    CUstream stream = gpu_stream();
    played.on_populate = populate_slowly;
    pthread_t thread = begin_upload(gpu_stream());
    OK(cu.MemFree(block));
    CHECK_EQUAL(allocate(ON_DEVICE, EARNING), block);
    fill(block, 7, EARNING, stream);
    thread_join(thread);
    CHECK(holds_only(block, 7, EARNING, stream));
}

static atomic_bool has_returned;

static void fill_in_callback(void *stream)
{
    AWAIT(seen.rings_opened > 0);
    cu.MemsetD8Async(block, 0, 1, stream);
    has_returned = true;
}

CASE(a_copy_does_not_hold_up_the_host_function_ahead_of_it)
{
    CUstream stream = gpu_stream();
    OK(cu.LaunchHostFunc(stream, fill_in_callback, stream));
    thread_join(begin_upload(stream));
    CHECK(has_returned);
}
