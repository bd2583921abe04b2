/* Many processes on one card. Together they never need more than it has, so nothing may fail. */
#include "tests/reclaim/reclaim.h"

#include <signal.h>
#include <unistd.h>

enum { PROCESS_COUNT = 8, ROUNDS = 3, STEPS = 150, SLOTS = 4 };

/* With its context and its slack, a process needs at most 16 + 96 + 10 MiB. */
size_t churn(uint64_t seed)
{
    CUdeviceptr blocks[SLOTS] = {0};
    unsigned char values[SLOTS] = {0};
    size_t failures = 0;
    for (int step = 0; step < STEPS; step++) {
        size_t slot = random_below(&seed, SLOTS);
        CHECK(!blocks[slot] || holds_only(blocks[slot], values[slot], 4096, NULL));
        OK(cu.MemFree(blocks[slot]));
        size_t size = random_below(&seed, 8) ? (1 + random_below(&seed, 12)) * 2 * MIB : 4096;
        failures += cu.MemAlloc(&blocks[slot], size) != CUDA_SUCCESS;
        values[slot] = (unsigned char)step;
        if (blocks[slot])
            fill(blocks[slot], values[slot], 4096, NULL);
        CHECK(available() <= GIB);
    }
    for (int slot = 0; slot < SLOTS; slot++)
        OK(cu.MemFree(blocks[slot]));
    return failures;
}

/* After each round one process is killed with its cache, and a new one takes its place. */
static void run_crowd(const char *setting)
{
    struct neighbour crowd[PROCESS_COUNT];
    for (size_t i = 0; i < PROCESS_COUNT; i++)
        crowd[i] = neighbour_start(i % 2 ? setting : "GPUPOOL_IDLE_RELEASE=auto");
    for (size_t round = 0; round < ROUNDS; round++) {
        for (size_t i = 0; i < PROCESS_COUNT; i++)
            neighbour_tell(crowd[i], CHURN, round * PROCESS_COUNT + i);
        for (size_t i = 0; i < PROCESS_COUNT; i++)
            CHECK_EQUAL(neighbour_answer(crowd[i]), 0);
        OK(kill(crowd[round].process, SIGKILL));
        neighbour_reap(crowd[round]);
        crowd[round] = neighbour_start(setting);
    }
    for (size_t i = 0; i < PROCESS_COUNT; i++)
        neighbour_do(crowd[i], CACHE_DEVICE, 96 * MIB);
    allocate(ON_DEVICE, GIB - (PROCESS_COUNT + 1) * 16 * MIB);
}

CASE(a_crowd_never_runs_out)
{
    skip_on_a_real_gpu();
    share_the_card(NULL);
    run_crowd(NULL);
}

CASE(a_crowd_with_fixed_limits_never_runs_out)
{
    skip_on_a_real_gpu();
    share_the_card(NULL);
    run_crowd("GPUPOOL_DEVICE_CACHE_LIMIT=50%");
}
