/* Uses all of this release's gpupool.h, and prints whether the library is there. */
#include "gpupool.h"
#include "tests/runtime/runtime.h"
#include "tests/support/check.h"
#include "tests/support/units.h"

#include <stdio.h>
#include <unistd.h>

#define IS_AT(field, index) \
    _Static_assert(offsetof(struct gpupool_stats, field) == (index) * sizeof(uint64_t), #field)

IS_AT(allocations, 0);
IS_AT(hits, 1);
IS_AT(frees, 2);
IS_AT(driver_allocations, 3);
IS_AT(driver_frees, 4);
IS_AT(driver_nanoseconds, 5);
IS_AT(in_use_bytes, 6);
IS_AT(held_bytes, 7);
IS_AT(peak_in_use_bytes, 8);
IS_AT(peak_held_bytes, 9);

/* A later library has more fields, for which this program has no room. */
static struct gpupool_stats stats_of(int device)
{
    struct {
        struct gpupool_stats stats;
        unsigned char after[256];
    } guarded;
    memset(&guarded, 0xa5, sizeof guarded);
    CHECK_EQUAL(gpupool_get_stats(device, &guarded.stats), 1);
    for (size_t i = 0; i < sizeof guarded.after; i++)
        CHECK_EQUAL(guarded.after[i], 0xa5);
    return guarded.stats;
}

static void *device_block(size_t size)
{
    void *block = NULL;
    OK(cudaMalloc(&block, size));
    return block;
}

/* These calls give each field a value of its own, so no two can change places unseen. */
static void allocate_and_trim(void)
{
    void *large = device_block(15 * MIB);
    device_block(7 * MIB);
    for (int i = 0; i < 4; i++)
        OK(cudaFree(device_block(4 * MIB)));
    device_block(3 * MIB);
    OK(cudaFree(large));
    CHECK_EQUAL(gpupool_trim(), 1);
}

static void check_the_statistics(void)
{
    struct gpupool_stats stats = stats_of(0);
    CHECK_EQUAL(stats.allocations, 7);
    CHECK_EQUAL(stats.hits, 4);
    CHECK_EQUAL(stats.frees, 5);
    CHECK_EQUAL(stats.driver_allocations, 3);
    CHECK_EQUAL(stats.driver_frees, 1);
    CHECK(stats.driver_nanoseconds > stats.allocations);
    CHECK_EQUAL(stats.in_use_bytes, 10 * MIB);
    CHECK_EQUAL(stats.held_bytes, 12 * MIB);
    CHECK_EQUAL(stats.peak_in_use_bytes, 26 * MIB);
    CHECK_EQUAL(stats.peak_held_bytes, 28 * MIB);
    CHECK_EQUAL(stats_of(GPUPOOL_PINNED).in_use_bytes, MIB);
    CHECK_EQUAL(stats_of(1).allocations, 0);
}

int main(void)
{
    struct gpupool_stats stats;
    void *pinned = NULL;
    OK(cudaMallocHost(&pinned, MIB));
    if (!gpupool_get_stats(GPUPOOL_PINNED, &stats)) {
        CHECK(!stats.allocations && !gpupool_trim() && !gpupool_report());
        puts("absent");
        return 0;
    }
    allocate_and_trim();
    check_the_statistics();
    CHECK_EQUAL(gpupool_report(), 1);
    puts("loaded");
    fflush(stdout);
    _exit(0); /* the report at exit would replace that one */
}
