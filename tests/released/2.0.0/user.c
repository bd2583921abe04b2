/* Uses what this release added to gpupool.h, and prints whether the library is there. */
#include "gpupool.h"
#include "tests/runtime/runtime.h"
#include "tests/support/check.h"
#include "tests/support/units.h"

#include <stdio.h>

_Static_assert(GPUPOOL_KIND_ARRAY == 3, "the kinds keep their numbers");

static uint64_t in_use(enum gpupool_kind kind)
{
    struct gpupool_stats stats;
    CHECK_EQUAL(gpupool_get_kind_stats(kind, 0, &stats), 1);
    return stats.in_use_bytes;
}

int main(void)
{
    struct gpupool_stats stats;
    void *block = NULL;
    OK(cudaMalloc(&block, MIB));
    OK(cudaMallocHost(&block, 2 * MIB));
    OK(cudaMallocManaged(&block, 4 * MIB, cudaMemAttachGlobal));
    OK(cudaMallocAsync(&block, 8 * MIB, NULL));
    if (!gpupool_get_kind_stats(GPUPOOL_KIND_DEVICE, 0, &stats)) {
        CHECK(!stats.allocations);
        puts("absent");
        return 0;
    }
    CHECK_EQUAL(in_use(GPUPOOL_KIND_DEVICE), MIB);
    CHECK_EQUAL(in_use(GPUPOOL_KIND_PINNED), 2 * MIB);
    CHECK_EQUAL(in_use(GPUPOOL_KIND_MANAGED), 4 * MIB);
    CHECK_EQUAL(in_use(GPUPOOL_KIND_ARRAY), 0);
    CHECK_EQUAL(in_use(GPUPOOL_KIND_STREAM_ORDERED), 8 * MIB);
    puts("loaded");
    return 0;
}
