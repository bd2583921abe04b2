/* Arrays, managed and stream-ordered memory are cached by the same rules as device memory. */
#include "include/gpupool.h"
#include "tests/reclaim/reclaim.h"

#include <stdlib.h>
#include <unistd.h>

/* A whole chunk of the real driver's stream-ordered pool, and within 5% of the simulated card. */
#define SIZE (32 * MIB)

/* Runs before main() makes the context. A case's own settings come later, and so win. */
__attribute__((constructor)) static void opt_in(void)
{
    OK(setenv("GPUPOOL_ARRAY_CACHE_LIMIT", "auto", 0) ||
       setenv("GPUPOOL_MANAGED_CACHE_LIMIT", "auto", 0));
}

#define FOR_EACH_OTHER_KIND(kind)                                                              \
    for (enum gpupool_kind kind = GPUPOOL_KIND_MANAGED; (kind) <= GPUPOOL_KIND_STREAM_ORDERED; \
         (kind)++)

static struct gpupool_stats stats_of(enum gpupool_kind kind)
{
    struct gpupool_stats stats;
    CHECK(gpupool_get_kind_stats(kind, 0, &stats));
    return stats;
}

static size_t kept(enum gpupool_kind kind)
{
    struct gpupool_stats stats = stats_of(kind);
    return stats.held_bytes - stats.in_use_bytes;
}

static void cycle(enum gpupool_kind kind, size_t size)
{
    if (kind == GPUPOOL_KIND_MANAGED)
        OK(cu.MemFree(allocate_managed(size)));
    else if (kind == GPUPOOL_KIND_ARRAY)
        OK(cu.ArrayDestroy(create_array(size)));
    else
        cycle_in_stream(size, NULL);
}

static void cycle_each(void)
{
    FOR_EACH_OTHER_KIND (kind)
        cycle(kind, SIZE);
}

static size_t kept_in_all(void)
{
    return kept(GPUPOOL_KIND_DEVICE) + kept(GPUPOOL_KIND_MANAGED) + kept(GPUPOOL_KIND_ARRAY) +
           kept(GPUPOOL_KIND_STREAM_ORDERED);
}

/* The driver sets some things up at the first use of each kind, and keeps them. */
static size_t vacant_after_first_use(void)
{
    cycle_each();
    gpupool_trim();
    return vacant();
}

CASE(each_kind_is_reused_and_counted)
{
    use_settings("GPUPOOL_IDLE_RELEASE=never");
    size_t before = vacant_after_first_use();
    for (int round = 0; round < 3; round++)
        cycle_each();
    FOR_EACH_OTHER_KIND (kind) {
        struct gpupool_stats stats = stats_of(kind);
        CHECK(stats.allocations == 4 && stats.hits == 2 && stats.frees == 4);
        CHECK(stats.driver_allocations == 2 && stats.driver_frees == 1);
        CHECK(stats.held_bytes == SIZE && stats.peak_held_bytes == SIZE);
    }
    CHECK_EQUAL(before - vacant(), 2 * SIZE); /* untouched managed memory is nowhere */
    CHECK_EQUAL(stats_of(GPUPOOL_KIND_DEVICE).allocations, 0);
}

static void check_nothing_is_kept(const char *settings)
{
    use_settings(settings);
    size_t before = vacant_after_first_use();
    cycle_each();
    cycle_each();
    CHECK_EQUAL(vacant(), before);
    FOR_EACH_OTHER_KIND (kind)
        CHECK(stats_of(kind).allocations == 3 && stats_of(kind).hits == 0 && kept(kind) == 0);
}

CASE(arrays_and_managed_memory_are_not_kept_by_default)
{
    use_settings("GPUPOOL_ARRAY_CACHE_LIMIT= GPUPOOL_MANAGED_CACHE_LIMIT=");
    cycle_each();
    cycle_each();
    CHECK(kept(GPUPOOL_KIND_ARRAY) == 0 && kept(GPUPOOL_KIND_MANAGED) == 0);
    CHECK_EQUAL(stats_of(GPUPOOL_KIND_STREAM_ORDERED).frees, 2);
}

CASE(stream_ordered_memory_is_kept_from_its_second_use)
{
    use_settings("GPUPOOL_IDLE_RELEASE=never");
    size_t before = vacant_after_first_use();
    cycle_in_stream(6 * SIZE, NULL);
    CHECK(before - vacant() <= 2 * SIZE);
    cycle_in_stream(6 * SIZE, NULL);
    CHECK_EQUAL(before - vacant(), 6 * SIZE);
}

CASE(cached_arrays_do_not_count_as_free_while_the_gpu_is_busy)
{
    use_settings("GPUPOOL_IDLE_RELEASE=never");
    struct hold hold = hold_prepare();
    cycle(GPUPOOL_KIND_ARRAY, SIZE);
    hold_until_released(&hold);
    size_t busy = available();
    CHECK(busy == vacant() && kept(GPUPOOL_KIND_ARRAY) == SIZE);
    hold_release(&hold);
    CHECK_EQUAL(available(), busy + SIZE);
}

CASE(each_kind_can_be_switched_off)
{
    check_nothing_is_kept("GPUPOOL_MANAGED_CACHE_LIMIT=0 GPUPOOL_ARRAY_CACHE_LIMIT=off "
                          "GPUPOOL_STREAM_ORDERED_CACHE_LIMIT=0");
}

CASE(a_fill_switches_the_other_kinds_off)
{
    check_nothing_is_kept("GPUPOOL_FILL=zero");
}

CASE(pooling_off_switches_the_other_kinds_off)
{
    check_nothing_is_kept("GPUPOOL_POOLING=off");
}

CASE(a_device_limit_of_zero_switches_the_other_kinds_off)
{
    check_nothing_is_kept("GPUPOOL_DEVICE_CACHE_LIMIT=0");
}

CASE(a_largest_size_of_zero_switches_the_other_kinds_off)
{
    check_nothing_is_kept("GPUPOOL_DEVICE_MAX_SIZE=0");
}

CASE(the_device_limit_bounds_all_kinds_together)
{
    use_settings("GPUPOOL_DEVICE_CACHE_LIMIT=64M GPUPOOL_IDLE_RELEASE=never");
    size_t before = vacant_after_first_use();
    cache(ON_DEVICE, SIZE);
    size_t own_stream = before - vacant() - SIZE;
    for (enum gpupool_kind kind = GPUPOOL_KIND_STREAM_ORDERED; kind >= GPUPOOL_KIND_MANAGED;
         kind--) {
        cycle(kind, SIZE);
        CHECK_EQUAL(kept_in_all(), 2 * SIZE);
        CHECK_EQUAL(before - vacant() - own_stream, 2 * SIZE);
    }
}

CASE(the_stream_ordered_limit_is_beyond_what_is_in_use)
{
    use_settings("GPUPOOL_STREAM_ORDERED_CACHE_LIMIT=64M");
    size_t before = vacant_after_first_use();
    CUdeviceptr live = 0;
    OK(cu.MemAllocAsync(&live, 4 * SIZE, NULL));
    cycle_in_stream(4 * SIZE, NULL);
    CHECK_EQUAL(before - vacant(), 6 * SIZE);
    OK(cu.MemFreeAsync(live, NULL) || cu.CtxSynchronize());
    CHECK_EQUAL(before - vacant(), 2 * SIZE);
}

CASE(stream_ordered_memory_leaves_half_of_what_is_free)
{
    use_settings("GPUPOOL_IDLE_RELEASE=never");
    CUmemAllocationProp properties = {.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                      .location.type = CU_MEM_LOCATION_TYPE_DEVICE};
    CUmemGenericAllocationHandle handle = 0;
    cycle_in_stream(6 * SIZE, NULL);
    cycle_in_stream(6 * SIZE, NULL);
    OK(cu.MemCreate(&handle, (vacant() / (2 * MIB) - 2) * (2 * MIB), &properties, 0));
    AWAIT(vacant() >= 3 * SIZE);
    CHECK(kept(GPUPOOL_KIND_STREAM_ORDERED) >= SIZE);
}

CASE(each_kind_goes_back_with_age)
{
    size_t before = vacant_after_first_use();
    cycle_each();
    AWAIT(kept_in_all() == 0 && vacant() == before);
}

CASE(stream_ordered_memory_ages_while_a_part_is_reused)
{
    size_t before = vacant_after_first_use();
    cycle_in_stream(7 * SIZE, NULL);
    cycle_in_stream(7 * SIZE, NULL);
    AWAIT((cycle_in_stream(SIZE, NULL), before - vacant() <= 3 * SIZE));
    CHECK(stats_of(GPUPOOL_KIND_STREAM_ORDERED).hits > 0);
}

CASE(old_arrays_and_managed_memory_stay_until_the_gpu_is_idle)
{
    struct hold hold = hold_prepare();
    cycle_each();
    hold_until_released(&hold);
    AWAIT(kept(GPUPOOL_KIND_STREAM_ORDERED) == 0);
    usleep(300000);
    CHECK(kept_in_all() == 2 * SIZE && !hold_has_ended(&hold));
    hold_release(&hold);
    AWAIT(kept_in_all() == 0);
}

/* The launch comes between the reclaimer's look at the GPU and its release, which it must not
 * delay.
 */
CASE(the_release_of_an_array_catches_no_kernel)
{
    skip_on_a_real_gpu();
    use_settings("SIM_SLOW=cuArrayDestroy");
    struct hold hold = hold_prepare();
    cycle(GPUPOOL_KIND_ARRAY, SIZE);
    size_t before = vacant();
    AWAIT(kept(GPUPOOL_KIND_ARRAY) == 0);
    hold_until_released(&hold);
    AWAIT(vacant() > before);
    CHECK(!hold_has_ended(&hold));
    hold_release(&hold);
}

CASE(a_stuck_release_delays_a_launch_only_for_a_while)
{
    skip_on_a_real_gpu();
    use_settings("SIM_STUCK=cuArrayDestroy");
    CUdeviceptr word = allocate(ON_DEVICE, 4);
    cycle(GPUPOOL_KIND_ARRAY, SIZE);
    AWAIT(kept(GPUPOOL_KIND_ARRAY) == 0);
    OK(cu.MemsetD8Async(word, 1, 4, NULL));
}

CASE(nothing_that_is_kept_outlives_a_reset)
{
    use_settings("GPUPOOL_IDLE_RELEASE=never");
    size_t before = vacant_after_first_use();
    cycle_each();
    OK(cu.DevicePrimaryCtxReset(0));
    gpu_use(0);
    CHECK(kept_in_all() == 0 && vacant() + SIZE / 2 > before);
    cycle_each();
    CHECK_EQUAL(kept_in_all(), 3 * SIZE);
}

static void check_pool_is_left_alone(void)
{
    size_t before = vacant_after_first_use();
    cycle_in_stream(SIZE, NULL);
    CHECK_EQUAL(vacant(), before);
}

CASE(a_pool_whose_threshold_was_read_is_left_alone)
{
    pool_attribute(CU_MEMPOOL_ATTR_RELEASE_THRESHOLD);
    check_pool_is_left_alone();
}

CASE(a_pool_whose_reserved_size_was_read_is_left_alone)
{
    cycle_in_stream(SIZE, NULL);
    pool_attribute(CU_MEMPOOL_ATTR_RESERVED_MEM_HIGH);
    check_pool_is_left_alone();
}

CASE(reading_what_is_in_use_is_not_managing_a_pool)
{
    use_settings("GPUPOOL_IDLE_RELEASE=never");
    cycle_in_stream(SIZE, NULL);
    CHECK_EQUAL(pool_attribute(CU_MEMPOOL_ATTR_USED_MEM_CURRENT), 0);
    CHECK_EQUAL(kept(GPUPOOL_KIND_STREAM_ORDERED), SIZE);
}

CASE(what_the_program_trims_is_no_longer_kept)
{
    use_settings("GPUPOOL_IDLE_RELEASE=never");
    CUmemoryPool pool = NULL;
    cycle_in_stream(SIZE, NULL);
    OK(cu.DeviceGetDefaultMemPool(&pool, 0) || cu.MemPoolTrimTo(pool, 0));
    CHECK_EQUAL(kept(GPUPOOL_KIND_STREAM_ORDERED), 0);
    cycle_in_stream(SIZE, NULL);
    CHECK_EQUAL(kept(GPUPOOL_KIND_STREAM_ORDERED), SIZE);
}

CASE(an_unused_gpu_is_not_taken_for_the_first)
{
    skip_without_second_device();
    use_settings("GPUPOOL_IDLE_RELEASE=never");
    cycle_each();
    size_t before = vacant();
    gpu_use(1);
    CUmemAllocationProp properties = {.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                      .location = {.type = CU_MEM_LOCATION_TYPE_DEVICE, .id = 1}};
    CHECK_EQUAL(
        cu.MemCreate(&(CUmemGenericAllocationHandle){0}, available() + SIZE, &properties, 0),
        CUDA_ERROR_OUT_OF_MEMORY);
    OK(cu.CtxSetCurrent(primary));
    CHECK(kept_in_all() == 3 * SIZE && vacant() == before);
}

static void *await_stream(void *stream)
{
    gpu_use(1);
    OK(cu.StreamSynchronize(stream));
    return NULL;
}

static void check_array_ages_beside_another_gpu(bool is_peer)
{
    skip_without_second_device();
    CUcontext other = gpu_use(1);
    struct hold hold = hold_prepare();
    OK(is_peer ? cu.CtxEnablePeerAccess(primary, 0) : CUDA_SUCCESS);
    OK(cu.CtxSetCurrent(primary));
    cycle(GPUPOOL_KIND_ARRAY, SIZE);
    OK(cu.CtxSetCurrent(other));
    hold_until_released(&hold);
    pthread_t thread = thread_start(await_stream, hold.stream);
    if (is_peer)
        usleep(1600000);
    AWAIT(kept(GPUPOOL_KIND_ARRAY) == (is_peer ? SIZE : 0));
    CHECK(!hold_has_ended(&hold));
    hold_release(&hold);
    thread_join(thread);
    AWAIT(kept(GPUPOOL_KIND_ARRAY) == 0);
}

CASE(an_array_ages_while_another_gpu_is_awaited)
{
    check_array_ages_beside_another_gpu(false);
}

CASE(an_array_ages_once_its_peers_are_idle_too)
{
    check_array_ages_beside_another_gpu(true);
}

CASE(a_threshold_that_got_round_the_hooks_stands)
{
    CUmemoryPool pool = NULL;
    __typeof__(cuMemPoolSetAttribute) *set = unhooked("cuMemPoolSetAttribute");
    cycle_in_stream(SIZE, NULL);
    OK(cu.DeviceGetDefaultMemPool(&pool, 0));
    OK(set(pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &(uint64_t){12345}));
    cycle_in_stream(2 * SIZE, NULL);
    CHECK_EQUAL(pool_attribute(CU_MEMPOOL_ATTR_RELEASE_THRESHOLD), 12345);
}

static void *cycle_in_a_stream(void *unused)
{
    OK(cu.CtxSetCurrent(primary));
    cycle_in_stream(SIZE, gpu_stream());
    return unused;
}

CASE(the_programs_threshold_is_not_overwritten_by_a_slower_thread)
{
    use_settings("SIM_SLOW=cuMemPoolSetAttribute");
    CUmemoryPool pool = NULL;
    __typeof__(cuMemPoolGetAttribute) *get = unhooked("cuMemPoolGetAttribute");
    uint64_t threshold = 1;
    OK(cu.DeviceGetDefaultMemPool(&pool, 0));
    pthread_t thread = thread_start(cycle_in_a_stream, NULL);
    AWAIT(stats_of(GPUPOOL_KIND_STREAM_ORDERED).allocations > 0);
    CHECK_EQUAL(pool_attribute(CU_MEMPOOL_ATTR_RELEASE_THRESHOLD), 0);
    thread_join(thread);
    OK(get(pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &threshold));
    CHECK_EQUAL(threshold, 0);
}

CASE(a_neighbour_serves_from_its_arrays_and_its_stream_ordered_pool)
{
    share_the_card(NULL);
    struct neighbour neighbour = neighbour_start(NULL);
    neighbour_do(neighbour, CACHE_OTHER_KINDS, SIZE);
    CHECK_EQUAL(available(), vacant() + SIZE); /* the array may have to wait for a kernel */
    allocate(ON_DEVICE, vacant() / (2 * MIB) * (2 * MIB) + SIZE * 3 / 2);
}

/* Where a cached managed block is, only the driver knows. */
CASE(the_free_figure_is_read_without_a_managed_cache)
{
    use_settings("GPUPOOL_IDLE_RELEASE=never");
    struct hold hold = hold_prepare();
    cycle(GPUPOOL_KIND_MANAGED, SIZE);
    hold_until_released(&hold);
    available();
    CHECK(kept(GPUPOOL_KIND_MANAGED) == SIZE && !hold_has_ended(&hold));
    hold_release(&hold);
    available();
    CHECK_EQUAL(kept(GPUPOOL_KIND_MANAGED), 0);
}

CASE(an_attached_managed_block_gets_no_other_owner)
{
    CUstream stream = gpu_stream();
    CUdeviceptr block = allocate_managed(SIZE);
    OK(cu.StreamAttachMemAsync(stream, block, 0, CU_MEM_ATTACH_SINGLE) || cu.MemFree(block));
    CHECK_EQUAL(kept(GPUPOOL_KIND_MANAGED), 0);
    OK(cu.MemAllocManaged(&block, SIZE, CU_MEM_ATTACH_HOST) || cu.MemFree(block));
    allocate_managed(SIZE);
    CHECK_EQUAL(stats_of(GPUPOOL_KIND_MANAGED).hits, 0);
}

CASE(managed_memory_is_not_reused_once_a_second_gpu_could_touch_it)
{
    skip_without_second_device();
    CUdeviceptr block = allocate_managed(SIZE);
    create_context(1);
    OK(cu.MemFree(block));
    CHECK_EQUAL(kept(GPUPOOL_KIND_MANAGED), 0);
}

CASE(managed_memory_is_not_reused_without_demand_paging)
{
    skip_on_a_real_gpu();
    use_settings("SIM_INTEGRATED=1");
    cycle(GPUPOOL_KIND_MANAGED, 4 * MIB);
    CHECK_EQUAL(kept(GPUPOOL_KIND_MANAGED), 0);
}

CASE(a_second_destroy_does_not_cache_an_array_twice)
{
    CUarray array = create_array(SIZE);
    OK(cu.ArrayDestroy(array));
    CHECK_EQUAL(cu.ArrayDestroy(array), CUDA_ERROR_CONTEXT_IS_DESTROYED);
    CHECK(create_array(SIZE) != create_array(SIZE));
}

/* The driver pads an array, a thin one many times over, and the limits must count that. */
CASE(the_size_of_an_array_is_estimated_as_the_driver_lays_it_out)
{
    static const CUDA_ARRAY3D_DESCRIPTOR descriptors[] = {
        {.Width = 3001, .Height = 2050, .Format = CU_AD_FORMAT_FLOAT, .NumChannels = 1},
        {.Width = 1,
         .Height = 1000,
         .Depth = 1000,
         .Format = CU_AD_FORMAT_UNSIGNED_INT8,
         .NumChannels = 1},
        {.Width = 257, .Height = 257, .Depth = 257, .Format = CU_AD_FORMAT_HALF, .NumChannels = 2},
        {.Width = 300,
         .Height = 300,
         .Depth = 100,
         .Format = CU_AD_FORMAT_FLOAT,
         .NumChannels = 4,
         .Flags = CUDA_ARRAY3D_LAYERED},
    };
    for (size_t i = 0; i < 2 * sizeof descriptors / sizeof *descriptors; i++) {
        size_t before = vacant() + stats_of(GPUPOOL_KIND_ARRAY).held_bytes;
        OK(i % 2 ? cu.MipmappedArrayCreate(&(CUmipmappedArray){0}, &descriptors[i / 2], 4)
                 : cu.Array3DCreate(&(CUarray){0}, &descriptors[i / 2]));
        size_t after = vacant() + stats_of(GPUPOOL_KIND_ARRAY).held_bytes;
        CHECK(after + 6 * MIB >= before && after <= before + 6 * MIB);
    }
}
