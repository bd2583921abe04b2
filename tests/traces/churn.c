/* Makes a fixed sequence of calls, with each thing that a replay must allow for. */
#include "tests/support/gpu.h"

enum { SLOTS = 40, STEPS = 1500 };

static uint64_t seed = 1;
static CUdeviceptr slots[SLOTS];

static void replace_a_block(void)
{
    size_t slot = random_below(&seed, SLOTS);
    size_t size = 1 + random_below(&seed, (size_t)512 << random_below(&seed, 16));
    enum kind kind = slot % 4 ? ON_DEVICE : ON_HOST;
    uint64_t id = 0;
    void *pinned = NULL;
    if (slots[slot] && random_below(&seed, 30) == 0)
        OK(cu.PointerGetAttribute(&id, CU_POINTER_ATTRIBUTE_BUFFER_ID, slots[slot]));
    OK(try_free(kind, slots[slot]));
    if (kind == ON_HOST)
        OK(cu.MemHostAlloc(&pinned, size, slot % 8 ? CU_MEMHOSTALLOC_PORTABLE : 0));
    slots[slot] = kind == ON_HOST ? (uintptr_t)pinned : allocate(kind, size);
}

static void replace_during_a_capture(void)
{
    CUstream stream = gpu_stream();
    CUgraph graph = NULL;
    OK(cu.StreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_RELAXED));
    replace_a_block();
    OK(cu.StreamEndCapture(stream, &graph));
    OK(cu.GraphDestroy(graph));
}

/* No size fits the one before, so the cache is found futile; and then the sizes settle. */
static void grow_and_settle(enum kind kind)
{
    for (size_t step = 1; step <= 40; step++) {
        OK(try_free(kind, allocate(kind, (step < 16 ? step : 16) * 2 * MIB)));
        OK(try_free(kind, allocate(kind, step * 5000)));
    }
}

int main(void)
{
    CHECK(gpu_load());
    for (int round = 0; round < 2; round++) {
        gpu_use(0);
        for (enum kind kind = 0; round == 0 && kind < KIND_COUNT; kind++)
            grow_and_settle(kind);
        for (int step = 1; step <= STEPS; step++)
            (step % 100 ? replace_a_block : replace_during_a_capture)();
        OK(cu.DevicePrimaryCtxReset(0));
        for (int i = 0; i < SLOTS; i++)
            slots[i] = 0;
    }
    return 0;
}
