/* The cache leaves memory available to those who cannot ask for it. */
#include "tests/reclaim/reclaim.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { BLOCK_COUNT = 16 };

/* A part of a card that is otherwise full. */
static size_t part_size(void)
{
    return gpu_is_simulated() ? 128 * MIB : 4 * GIB;
}

static size_t nearly_all(void)
{
    return (vacant() / (2 * MIB) - 2) * (2 * MIB);
}

static void free_part(const CUdeviceptr *blocks)
{
    for (int i = 0; i < BLOCK_COUNT; i++)
        OK(cu.MemFree(blocks[i]));
}

/* Allocates the part twice, so that the cache has earned it. */
static void take_part(CUdeviceptr *blocks)
{
    for (int round = 0; round < 2; round++) {
        if (round > 0)
            free_part(blocks);
        for (int i = 0; i < BLOCK_COUNT; i++)
            blocks[i] = allocate(ON_DEVICE, part_size() / BLOCK_COUNT);
    }
}

static CUresult create_unpooled(size_t size)
{
    CUmemAllocationProp properties = {.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                      .location.type = CU_MEM_LOCATION_TYPE_DEVICE};
    CUmemGenericAllocationHandle handle = 0;
    return cu.MemCreate(&handle, size, &properties, 0);
}

static void fill_with_unpooled_memory(void)
{
    OK(create_unpooled(nearly_all()));
}

static void check_half_is_cached(void)
{
    CHECK(cached(ON_DEVICE) <= vacant());
    CHECK(cached(ON_DEVICE) >= part_size() / 4);
}

CASE(the_cache_takes_half_of_what_is_free)
{
    use_settings("GPUPOOL_IDLE_RELEASE=never");
    CUdeviceptr blocks[BLOCK_COUNT];
    take_part(blocks);
    allocate(ON_DEVICE, nearly_all());
    free_part(blocks);
    check_half_is_cached();
}

CASE(the_available_memory_is_measured_again_after_a_free)
{
    use_settings("GPUPOOL_IDLE_RELEASE=never");
    CUdeviceptr blocks[BLOCK_COUNT];
    take_part(blocks);
    fill_with_unpooled_memory();
    usleep(1100000); /* the longest that a measurement stands */
    free_part(blocks);
    AWAIT(cached(ON_DEVICE) <= vacant());
    check_half_is_cached();
}

/*
 * A slow measurement of the available memory stands for a second, so only the refused call can
 * prompt the next one. Nothing is cached before the frees, so no other thread measures either.
 */
CASE(running_out_of_memory_renews_the_measure_of_what_is_available)
{
    skip_on_a_real_gpu();
    use_settings("GPUPOOL_IDLE_RELEASE=never SIM_SLOW=cuMemGetInfo_v2");
    CUdeviceptr blocks[BLOCK_COUNT];
    for (int i = 0; i < BLOCK_COUNT; i++)
        blocks[i] = allocate(ON_DEVICE, 2 * MIB);
    fill_with_unpooled_memory();
    CHECK_EQUAL(create_unpooled(8 * MIB), CUDA_ERROR_OUT_OF_MEMORY);
    allocate(ON_DEVICE, 2 * MIB);
    free_part(blocks);
    size_t kept = cached(ON_DEVICE);
    CHECK(kept > 0);
    CHECK(kept <= vacant());
}

CASE(an_idle_cache_shrinks_as_others_take_memory)
{
    use_settings("GPUPOOL_IDLE_RELEASE=never");
    CUdeviceptr blocks[BLOCK_COUNT];
    take_part(blocks);
    free_part(blocks);
    fill_with_unpooled_memory();
    AWAIT(cached(ON_DEVICE) <= vacant());
    check_half_is_cached();
}

CASE(the_cache_shrinks_as_the_program_grows)
{
    use_settings("GPUPOOL_IDLE_RELEASE=never");
    CUdeviceptr blocks[BLOCK_COUNT];
    take_part(blocks);
    free_part(blocks);
    allocate(ON_DEVICE, nearly_all());
    check_half_is_cached();
}

CASE(a_limit_of_the_users_holds_on_a_full_card)
{
    use_settings("GPUPOOL_DEVICE_CACHE_LIMIT=25%");
    CUdeviceptr blocks[BLOCK_COUNT];
    take_part(blocks);
    allocate(ON_DEVICE, nearly_all());
    free_part(blocks);
    CHECK_EQUAL(cached(ON_DEVICE), part_size());
}

static atomic_bool host_is_nearly_full;

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
FILE *fopen(const char *path, const char *mode)
{
    static char nearly_full[] = "MemTotal: 9999999 kB\nMemAvailable: 8192 kB\n";
    if (host_is_nearly_full && strcmp(path, "/proc/meminfo") == 0)
        return fmemopen(nearly_full, strlen(nearly_full), "r");
    __typeof__(fopen) *open_file = NULL;
    *(void **)&open_file = dlsym(RTLD_NEXT, "fopen");
    return open_file(path, mode);
}

/* Each release would add to what a real host has available, and here does not. */
CASE(the_pinned_cache_shrinks_as_the_host_fills_up)
{
    use_settings("GPUPOOL_IDLE_RELEASE=never");
    cache(ON_HOST, 128 * MIB);
    CHECK_EQUAL(cached(ON_HOST), 128 * MIB);
    host_is_nearly_full = true;
    AWAIT(cached(ON_HOST) <= 8 * MIB);
}

/* CUVIDDECODECREATEINFO, as far as it is needed for H.264 at 4:2:0. */
struct decoder_settings {
    unsigned long width, height, surfaces;
    int codec, chroma_format;
    unsigned long flags, unused[5];
    short area[4];
    int output_format, deinterlacing;
    unsigned long target_width, target_height, output_surfaces, rest[7];
};

/* The decoder takes its memory behind the hooks. */
CASE(the_video_decoder_finds_memory_straight_after_a_free)
{
    void *library = gpu_is_simulated() ? NULL : dlopen("libnvcuvid.so.1", RTLD_NOW);
    if (!library)
        check_skip("there is no libnvcuvid.so.1");
    CUresult (*create)(void **, struct decoder_settings *) = dlsym(library, "cuvidCreateDecoder");
    struct decoder_settings settings = {.width = 3840,
                                        .height = 2160,
                                        .surfaces = 20,
                                        .codec = 4,
                                        .chroma_format = 1,
                                        .area = {0, 0, 3840, 2160},
                                        .target_width = 3840,
                                        .target_height = 2160,
                                        .output_surfaces = 4};
    void *decoder = NULL;
    CUdeviceptr blocks[BLOCK_COUNT];
    take_part(blocks);
    fill_the_card();
    free_part(blocks);
    OK(create(&decoder, &settings));
}

CASE(an_integrated_gpu_has_one_bound_for_both_caches)
{
    skip_on_a_real_gpu();
    use_settings("SIM_INTEGRATED=1 GPUPOOL_IDLE_RELEASE=never");
    size_t before = available();
    cache(ON_HOST, 32 * MIB);
    cache(ON_DEVICE, 256 * MIB);
    CHECK_EQUAL(cached(ON_HOST), 32 * MIB);
    CHECK_EQUAL(cached(ON_DEVICE), 224 * MIB);
    CHECK_EQUAL(available(), before);

    allocate(ON_DEVICE, before - 48 * MIB);
    cache(ON_HOST, 32 * MIB);
    CHECK(cached(ON_HOST) + cached(ON_DEVICE) <= vacant());
}

static void check_running_out_empties_both(enum kind kind)
{
    CUdeviceptr block = 0;
    struct neighbour neighbour = neighbour_start(NULL);
    neighbour_do(neighbour, CACHE_DEVICE, 16 * MIB);
    cache(ON_HOST, 16 * MIB);
    cache(ON_DEVICE, 16 * MIB);
    size_t all = vacant() + 48 * MIB;
    OK(kind == ON_HOST ? try_allocate(kind, &block, all) : cu.MemAllocAsync(&block, all, NULL));
}

CASE(an_integrated_gpu_empties_both_caches_for_device_memory)
{
    skip_on_a_real_gpu();
    share_the_card("SIM_INTEGRATED=1 GPUPOOL_IDLE_RELEASE=never");
    check_running_out_empties_both(ON_DEVICE);
}

CASE(an_integrated_gpu_empties_both_caches_for_pinned_memory)
{
    skip_on_a_real_gpu();
    share_the_card("SIM_INTEGRATED=1 GPUPOOL_IDLE_RELEASE=never");
    check_running_out_empties_both(ON_HOST);
}

CASE(no_cache_makes_an_allocation_spill)
{
    skip_on_a_real_gpu();
    share_the_card("SIM_SPILLS=1 GPUPOOL_IDLE_RELEASE=never");
    neighbour_do(neighbour_start(NULL), CACHE_DEVICE, 128 * MIB);
    cache(ON_DEVICE, 128 * MIB);
    allocate(ON_DEVICE, available() - 8 * MIB);
    CHECK_EQUAL(vacant(), 8 * MIB);
}
