/*
 * Usage: service MODE [SECONDS]
 * Long-running programs, all of whose allocations pass through one wrapper.
 *
 *   leak     forgets 10 MiB a second
 *   warm-up  does so only for the first half of the time
 *   steady   forgets nothing
 *   busy     allocates and frees without a pause, from many stacks, until it is killed
 *   spread   holds most of its memory at one line, through many stacks, and then runs out
 */
#include "base/clock.h"
#include "tests/support/gpu.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static CUdeviceptr obtain(size_t size)
{
    CUdeviceptr block = 0;
    CHECK(cu.MemAlloc(&block, size) == CUDA_SUCCESS || size == MIB * MIB);
    return block;
}

static void load_weights(void)
{
    obtain(64 * MIB); /* holds 64 */
}

/* The amount follows the clock, so that a slow machine does not change the rate. */
static void remember(double seconds)
{
    static size_t count;
    for (; (double)count < seconds * 40; count++)
        obtain(MIB / 4);
}

static void serve(const char *mode, double seconds)
{
    double leaking_part = strcmp(mode, "leak") == 0 ? 1 : strcmp(mode, "warm-up") == 0 ? 0.5 : 0;
    uint64_t start = clock_nanoseconds();
    for (double time = 0; time < seconds; usleep(10000)) {
        time = (double)(clock_nanoseconds() - start) / SECOND;
        CUdeviceptr scratch = obtain(4 * MIB);
        if (time < seconds * leaking_part)
            remember(time);
        OK(cu.MemFree(scratch));
    }
}

static CUdeviceptr descend(unsigned path, int levels) // NOLINT(misc-no-recursion)
{
    CUdeviceptr block = 0;
    if (levels == 0)
        OK(cu.MemAlloc(&block, MIB));
    else if (path & 1)
        block = descend(path >> 1, levels - 1); // NOLINT(bugprone-branch-clone)
    else
        block = descend(path / 2, levels - 1);
    return block;
}

static void spread(void)
{
    CUdeviceptr block = 0;
    for (unsigned path = 0; path < 128; path++)
        descend(path, 7);
    OK(cu.MemAlloc(&block, 9 * MIB));
    OK(cu.MemAlloc(&block, 8 * MIB));
    OK(cu.MemAlloc(&block, 7 * MIB));
    OK(cu.MemAlloc(&block, 6 * MIB));
    OK(cu.MemAlloc(&block, 5 * MIB));
    obtain(MIB * MIB); /* fails */
    OK(cu.MemFree(block));
}

int main(int argc, char **argv)
{
    CHECK(argc > 1 && gpu_load());
    gpu_use(0);
    const char *mode = argv[1];
    OK(cu.MemFree(obtain(16 * MIB)));
    load_weights();
    puts("ready");
    fflush(stdout);
    for (unsigned path = 0; strcmp(mode, "busy") == 0; path++)
        OK(cu.MemFree(descend(path, 12)));
    if (strcmp(mode, "spread") == 0)
        spread();
    else
        serve(mode, argc > 2 ? strtod(argv[2], NULL) : 60);
    return 0;
}
