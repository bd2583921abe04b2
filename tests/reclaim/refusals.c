/* Each refusal takes the driver milliseconds, so a call is repeated only if that may help. */
#include "include/gpupool.h"
#include "interpose/state/registry.h"
#include "tests/reclaim/reclaim.h"

#include "base/clock.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

static CUresult create(size_t size)
{
    CUmemAllocationProp properties = {.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                      .location.type = CU_MEM_LOCATION_TYPE_DEVICE};
    return cu.MemCreate(&(CUmemGenericAllocationHandle){0}, size, &properties, 0);
}

static CUresult allocate_plainly(size_t size)
{
    return cu.MemAlloc(&(CUdeviceptr){0}, size);
}

static CUresult allocate_in_stream(size_t size)
{
    return cu.MemAllocAsync(&(CUdeviceptr){0}, size, NULL);
}

static size_t calls_to_refuse(const char *name, CUresult (*call)(size_t), size_t size)
{
    size_t before = calls_of(name);
    CHECK_EQUAL(call(size), CUDA_ERROR_OUT_OF_MEMORY);
    return calls_of(name) - before;
}

/* The simulated driver counts a stream-ordered allocation under the name of the general call. */
static void check_each_is_refused_once(size_t size)
{
    CHECK_EQUAL(calls_to_refuse("cuMemAlloc_v2", allocate_plainly, size), 1);
    CHECK_EQUAL(calls_to_refuse("cuMemAllocFromPoolAsync", allocate_in_stream, size), 1);
    CHECK_EQUAL(calls_to_refuse("cuMemCreate", create, size), 1);
}

/* Its pinned cache keeps its entry in the registry. */
static struct neighbour start_with_nothing_to_give(void)
{
    struct neighbour neighbour = neighbour_start(NULL);
    neighbour_do(neighbour, CACHE_PINNED, 16 * MIB);
    OK(neighbour_do(neighbour, TAKE, 64 * MIB));
    CHECK(entry_of(neighbour.process));
    return neighbour;
}

CASE(a_process_with_no_cache_is_refused_once)
{
    skip_on_a_real_gpu();
    allocate(ON_DEVICE, 64 * MIB);
    check_each_is_refused_once(vacant() + 2 * MIB);
}

CASE(a_process_is_refused_once_beside_neighbours_with_nothing_to_give)
{
    skip_on_a_real_gpu();
    share_the_card(NULL);
    start_with_nothing_to_give();
    start_with_nothing_to_give();
    check_each_is_refused_once(vacant() + 2 * MIB);
}

CASE(a_process_is_refused_once_after_the_caches_have_gone)
{
    skip_on_a_real_gpu();
    share_the_card("GPUPOOL_IDLE_RELEASE=never");
    struct neighbour neighbour = start_with_nothing_to_give();
    size_t size = vacant() + 2 * MIB;
    neighbour_do(neighbour, CACHE_DEVICE, 32 * MIB);
    cache(ON_DEVICE, 32 * MIB);
    CHECK(calls_to_refuse("cuMemCreate", create, size) <= 4);
    CHECK_EQUAL(cached(ON_DEVICE) + neighbour_do(neighbour, COUNT_DEVICE, 0), 0);
    check_each_is_refused_once(size);
}

CASE(a_process_is_refused_once_beside_a_neighbour_that_it_has_given_up)
{
    skip_on_a_real_gpu();
    share_the_card(NULL);
    struct neighbour neighbour = neighbour_start(NULL);
    neighbour_do(neighbour, CACHE_DEVICE, 32 * MIB);
    OK(kill(neighbour.process, SIGSTOP));
    CHECK_EQUAL(waitpid(neighbour.process, NULL, WUNTRACED), neighbour.process);
    map_entry_of(neighbour.process)->is_working = false; /* which would be awaited for longer */
    CHECK_EQUAL(create(vacant() + 2 * MIB), CUDA_ERROR_OUT_OF_MEMORY);
    size_t calls = calls_to_refuse("cuMemCreate", create, vacant() + 2 * MIB);
    OK(kill(neighbour.process, SIGCONT));
    CHECK_EQUAL(calls, 1);
}

CASE(a_request_that_cannot_fit_beside_its_own_blocks_takes_no_neighbours_cache)
{
    share_the_card(NULL);
    size_t size = vacant();
    allocate(ON_DEVICE, 2 * a_fifth());
    struct neighbour neighbour = neighbour_start(NULL);
    size_t reclaimable = neighbour_do(neighbour, CACHE_DEVICE, 32 * MIB);
    CHECK_EQUAL(allocate_plainly(size), CUDA_ERROR_OUT_OF_MEMORY);
    CHECK_EQUAL(neighbour_do(neighbour, COUNT_DEVICE, 0), reclaimable);
}

static void *trim_after_the_refusal(void *neighbour)
{
    AWAIT(calls_of("cuMemCreate") > 0);
    neighbour_do(*(struct neighbour *)neighbour, TRIM, 0);
    return NULL;
}

/* A release that is not its reclaimer's leaves no mark in the neighbour's entry. */
CASE(memory_that_comes_back_just_after_the_refusal_is_found)
{
    skip_on_a_real_gpu();
    share_the_card("SIM_SLOW=cuMemCreate");
    struct neighbour neighbour = neighbour_start(NULL);
    neighbour_do(neighbour, CACHE_DEVICE, 32 * MIB);
    size_t size = vacant() + 16 * MIB;
    pthread_t trimmer = thread_start(trim_after_the_refusal, &neighbour);
    OK(create(size));
    thread_join(trimmer);
}

static size_t calls_after_own_release(void)
{
    cache(ON_DEVICE, 16 * MIB);
    gpupool_trim();
    return calls_to_refuse("cuMemCreate", create, vacant() + 2 * MIB);
}

static size_t calls_after_release_in(struct process_entry *entry)
{
    entry->settles_at = clock_read(REGISTRY_CLOCK);
    return calls_to_refuse("cuMemCreate", create, vacant() + 2 * MIB);
}

/* The driver's figure leaves out what a program's own stream-ordered pool could give back. */
CASE(a_call_is_repeated_after_a_release_whatever_the_drivers_figure)
{
    skip_on_a_real_gpu();
    share_the_card(NULL);
    struct process_entry *entry = map_entry_of(start_with_nothing_to_give().process);
    AWAIT(calls_after_release_in(entry) == 2);
    AWAIT(calls_after_own_release() == 2);
}
