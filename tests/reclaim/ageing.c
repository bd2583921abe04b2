/* The cache goes back over time, through the reclaimer, which delays no other thread. */
#include "tests/reclaim/reclaim.h"

#include <dirent.h>
#include <stdlib.h>
#include <unistd.h>

enum { BEYOND_AGE_MICROSECONDS = 1600000 };

CASE(an_unused_block_goes_back_while_others_are_reused)
{
    CUdeviceptr hot = allocate(ON_DEVICE, 4 * MIB);
    OK(cu.MemFree(hot));
    size_t before = vacant();
    cache(ON_DEVICE, 128 * MIB);
    for (int i = 0; vacant() < before; i++, usleep(1000)) {
        CHECK(i < 20000);
        CHECK_EQUAL(allocate(ON_DEVICE, 4 * MIB), hot);
        OK(cu.MemFree(hot));
    }
    CHECK_EQUAL(cached(ON_DEVICE), 4 * MIB);
}

CASE(ageing_waits_for_no_kernel)
{
    struct hold hold = hold_prepare();
    cache(ON_HOST, 32 * MIB);
    cache(ON_DEVICE, 32 * MIB);
    size_t before = vacant();
    hold_until_released(&hold);
    AWAIT(vacant() >= before + 32 * MIB);
    CHECK(!hold_has_ended(&hold));
    hold_release(&hold);
}

CASE(ageing_leaves_a_capture_intact)
{
    CUstream stream = gpu_stream();
    CUgraph graph = NULL;
    CUdeviceptr block = allocate(ON_DEVICE, 2 * MIB);
    size_t before = vacant();
    cache(ON_DEVICE, 32 * MIB);
    OK(cu.StreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    OK(cu.MemsetD8Async(block, 0, 4, stream));
    AWAIT(cached(ON_DEVICE) == 0 && vacant() + 16 * MIB > before);
    OK(cu.StreamEndCapture(stream, &graph));
    OK(cu.GraphDestroy(graph));
}

CASE(deferred_frees_age_too)
{
    use_settings("GPUPOOL_FREE=defer");
    OK(cu.MemFree(allocate(ON_DEVICE, 2 * MIB)));
    AWAIT(cached(ON_DEVICE) == 0);
}

CASE(pinned_memory_ages_without_a_further_call)
{
    allocate(ON_HOST, 1000);
    cache(ON_HOST, 128 * MIB);
    CHECK(cached(ON_HOST) > 64 * MIB);
    AWAIT(cached(ON_HOST) < 2 * MIB);
}

CASE(old_pinned_memory_stays_until_the_gpu_is_idle)
{
    struct hold hold = hold_prepare();
    cache(ON_HOST, 32 * MIB);
    hold_until_released(&hold);
    usleep(BEYOND_AGE_MICROSECONDS);
    CHECK(cached(ON_HOST) >= 32 * MIB && !hold_has_ended(&hold));
    hold_release(&hold);
    AWAIT(cached(ON_HOST) < 2 * MIB);
}

CASE(old_pinned_memory_stays_until_every_gpu_is_idle)
{
    skip_without_second_device();
    gpu_use(1);
    struct hold hold = hold_prepare();
    hold_until_released(&hold);
    OK(cu.CtxSetCurrent(primary));
    cache(ON_HOST, 32 * MIB);
    usleep(BEYOND_AGE_MICROSECONDS);
    CHECK(cached(ON_HOST) >= 32 * MIB);
    hold_release(&hold);
    AWAIT(cached(ON_HOST) < 2 * MIB);
}

CASE(the_figure_stands_still_while_the_cache_goes_back)
{
    use_settings("SIM_SLOW=cuMemFreeAsync");
    OK(cu.MemFree(allocate(ON_DEVICE, 64 * MIB)));
    size_t before = available();
    for (int i = 0; vacant() < before; i++, usleep(200)) {
        CHECK(i < 100000);
        CHECK_EQUAL(available(), before);
    }
    CHECK_EQUAL(available(), before);
}

CASE(a_second_free_is_refused_while_its_block_goes_back)
{
    skip_on_a_real_gpu();
    use_settings("SIM_SLOW=cuMemFreeAsync");
    CUdeviceptr block = allocate(ON_DEVICE, 4 * MIB);
    OK(cu.MemFree(block));
    AWAIT(cached(ON_DEVICE) == 0);
    CHECK_EQUAL(cu.MemFree(block), CUDA_ERROR_INVALID_VALUE);
}

static void free_again_once_it_leaves(void *block)
{
    AWAIT(cached(ON_HOST) == 0);
    CHECK_EQUAL(cu.MemFreeHost(block), CUDA_ERROR_NOT_PERMITTED);
}

/* The second block's free releases the first, and so waits for the callback. */
CASE(a_second_free_in_a_callback_does_not_wait_for_its_block_to_go_back)
{
    use_settings("GPUPOOL_PINNED_CACHE_LIMIT=40M");
    CUdeviceptr first = allocate(ON_HOST, 32 * MIB);
    CUdeviceptr second = allocate(ON_HOST, 32 * MIB);
    OK(try_free(ON_HOST, first));
    OK(cu.LaunchHostFunc(gpu_stream(), free_again_once_it_leaves, host_pointer(first)));
    alarm(30);
    OK(try_free(ON_HOST, second));
}

static void *fill_the_pipe(void *unused)
{
    OK(cu.CtxSetCurrent(primary));
    for (;;)
        OK(cu.MemFree(allocate(ON_DEVICE, 512)));
    return unused;
}

CASE(a_stalled_trace_holds_up_only_the_thread_that_writes)
{
    trace_to_a_pipe();
    alarm(60);
    cache(ON_DEVICE, 32 * MIB);
    thread_start(fill_the_pipe, NULL);
    AWAIT(cached(ON_DEVICE) < MIB);
    _exit(0);
}

static int thread_count(void)
{
    DIR *tasks = opendir("/proc/self/task");
    int count = 0;
    while (readdir(tasks))
        count++;
    OK(closedir(tasks));
    return count;
}

static int threads_at_start;

static void check_threads_at_exit(void)
{
    if (thread_count() != threads_at_start)
        _exit(1);
}

CASE(the_thread_of_a_process_that_only_queries_ends_as_exit_begins)
{
    skip_on_a_real_gpu();
    share_the_card(NULL);
    neighbour_do(neighbour_start(NULL), CACHE_DEVICE, 32 * MIB);
    thread_join(
        thread_start(free_device_block, NULL)); /* a sanitizer starts its own with the first */
    threads_at_start = thread_count();
    OK(atexit(check_threads_at_exit));
    AWAIT((available(), thread_count() > threads_at_start));
}

CASE(the_thread_ends_with_the_cache_and_comes_back_with_it)
{
    for (int round = 0; round < 2; round++) {
        cache(ON_DEVICE, 32 * MIB);
        int with_reclaimer = thread_count();
        CHECK(maps_an_entry(getpid()));
        AWAIT(cached(ON_DEVICE) == 0 && thread_count() < with_reclaimer);
        CHECK(!maps_an_entry(getpid()) && !entry_of(getpid()));
    }
}

/* The reclaimer is the last to have held the lock, which ThreadSanitizer must see in the child. */
CASE(a_fork_may_follow_the_end_of_the_thread)
{
    cache(ON_DEVICE, 32 * MIB);
    int with_reclaimer = thread_count();
    AWAIT(thread_count() < with_reclaimer);
    fork_and_join();
}

static void end_main_thread(void)
{
    alarm(60);
    cache(ON_DEVICE, 32 * MIB);
    cache(ON_HOST, 32 * MIB);
    pthread_exit(NULL);
}

/* The real driver's threads keep the process alive. */
static void check_process_ends(const char *settings)
{
    skip_on_a_real_gpu();
    use_settings(settings);
    CHECK_EQUAL(status_of_child(end_main_thread), 0);
}

CASE(an_ageing_cache_keeps_no_process_alive)
{
    check_process_ends("GPUPOOL_IDLE_RELEASE=auto");
}

CASE(a_lasting_cache_keeps_no_process_alive)
{
    check_process_ends("GPUPOOL_IDLE_RELEASE=never");
}

static int threads_with_reclaimer;

static void check_reclaimer_has_ended(void)
{
    for (int i = 0; i < 20 && thread_count() == threads_with_reclaimer; i++)
        usleep(1000); /* a thread can be listed for a moment after its end */
    CHECK(thread_count() < threads_with_reclaimer);
}

/* The case's exit handler runs after the pool's, and before the driver's. */
CASE(the_thread_ends_before_the_driver_shuts_down)
{
    use_settings("GPUPOOL_DEVICE_CACHE_LIMIT=25%");
    OK(atexit(check_reclaimer_has_ended));
    cache(ON_DEVICE, 32 * MIB);
    usleep(400000);
    threads_with_reclaimer = thread_count();
}

static void exit_during_a_release(void)
{
    cache(ON_DEVICE, 32 * MIB);
    AWAIT(cached(ON_DEVICE) < 32 * MIB);
}

CASE(an_exit_does_not_wait_for_a_stuck_release)
{
    use_settings("SIM_STUCK=cuMemFreeAsync");
    CHECK_EQUAL(status_of_child(exit_during_a_release), 0);
}
