/*
 * stress SEED OPERATIONS: threads pass filled blocks to each other and verify them, amid captures,
 * exports, bad frees, other kinds of memory, new streams and resets. Injected out-of-memory and
 * unknown errors are tolerated.
 */
#include "tests/support/gpu.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

enum { THREADS = 8, SLOTS = 256, RESETS = 4, ID_SLOTS = 4096 };

struct block {
    enum kind kind;
    CUdeviceptr address;
    size_t size;
    unsigned char value;
};

struct worker {
    uint64_t seed;
    CUstream stream;
    unsigned generation; /* of the context that the stream is in */
};

static struct block *_Atomic slots[SLOTS];
static _Atomic uint64_t last_ids[ID_SLOTS];
static atomic_long remaining;
static long operations;

/* Written only to reset the context, which no correct program does while it is in use. */
static pthread_rwlock_t world = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
static unsigned generation = 1;
static CUcontext primary;

static struct block *try_new_block(struct worker *worker)
{
    uint64_t *seed = &worker->seed;
    struct block block = {
        .kind = random_below(seed, 3) ? ON_DEVICE : ON_HOST,
        .size = 1 + random_below(seed, (size_t)4 << random_below(seed, 21)),
        .value = (unsigned char)(1 + random_below(seed, 255)),
    };
    CUresult result = try_allocate(block.kind, &block.address, block.size);
    if (result == CUDA_ERROR_OUT_OF_MEMORY)
        return NULL;
    OK(result);
    fill(block.address, block.value, block.size, worker->stream);
    struct block *copy = malloc(sizeof *copy);
    CHECK(copy);
    *copy = block;
    return copy;
}

static void export_block(const struct block *block)
{
    uint64_t id = 0;
    size_t size = 0;
    CUipcMemHandle handle;
    OK(cu.MemGetAddressRange(NULL, &size, block->address + block->size - 1));
    CHECK_EQUAL(size, block->size);
    OK(cu.PointerGetAttribute(&id, CU_POINTER_ATTRIBUTE_BUFFER_ID, block->address));
    CHECK(atomic_exchange(&last_ids[block->address / 512 % (ID_SLOTS - 1)], id) != id);
    CUresult result = block->kind == ON_DEVICE ? cu.IpcGetMemHandle(&handle, block->address) : 0;
    if (result != CUDA_ERROR_INVALID_VALUE || !getenv("TEST_IPC_MAY_BE_REFUSED"))
        OK(result);
}

static void verify_and_free(struct worker *worker, struct block *block)
{
    CHECK(holds_only(block->address, block->value, block->size, worker->stream));
    uint64_t dice = random_below(&worker->seed, 200);
    if (dice < 2)
        export_block(block);
    if (dice == 2)
        CHECK_EQUAL(try_free(block->kind == ON_HOST ? ON_DEVICE : ON_HOST, block->address),
                    CUDA_ERROR_INVALID_VALUE);

    /* Left in flight: if the block is reused too early, its next owner finds these zeros. */
    OK(cu.MemsetD8Async(block->address, 0, block->size, worker->stream));
    CUresult result = CUDA_ERROR_UNKNOWN;
    while (result == CUDA_ERROR_UNKNOWN)
        result = dice == 3 && block->kind == ON_DEVICE
                     ? cu.MemFreeAsync(block->address, worker->stream)
                     : try_free(block->kind, block->address);
    OK(result);
    free(block);
}

/* One allocation or one free. */
static void swap_with_slot(struct worker *worker)
{
    struct block *_Atomic *slot = &slots[random_below(&worker->seed, SLOTS)];
    struct block *block = atomic_exchange(slot, NULL);
    if (!block)
        block = atomic_exchange(slot, try_new_block(worker));
    if (block)
        verify_and_free(worker, block);
}

static void swap_inside_capture(struct worker *worker)
{
    CUstream stream = gpu_stream();
    CUgraph graph = NULL;
    bool relaxed = random_below(&worker->seed, 2);
    OK(cu.StreamBeginCapture(stream, relaxed ? CU_STREAM_CAPTURE_MODE_RELAXED
                                             : CU_STREAM_CAPTURE_MODE_THREAD_LOCAL));
    if (relaxed)
        swap_with_slot(worker);
    OK(cu.StreamEndCapture(stream, &graph));
    OK(cu.GraphDestroy(graph));
    OK(cu.StreamDestroy(stream));
}

/* Each block is checked against a second owner while this thread has it. */
static void use_another_kind(struct worker *worker, uint64_t dice)
{
    size_t size = 4 * MIB + random_below(&worker->seed, 2) * MIB;
    unsigned char value = (unsigned char)random_below(&worker->seed, 256);
    CUdeviceptr block = 0;
    CUresult result = dice % 2 ? cu.MemAllocManaged(&block, size, CU_MEM_ATTACH_GLOBAL)
                               : cu.MemAllocAsync(&block, size, worker->stream);
    if (result == CUDA_ERROR_OUT_OF_MEMORY)
        return;
    OK(result);
    fill(block, value, 4096, worker->stream);
    CUarray array = NULL;
    CUDA_ARRAY3D_DESCRIPTOR found;
    OK(cu.ArrayCreate(&array, &(CUDA_ARRAY_DESCRIPTOR){.Width = 100U + value % 4,
                                                       .Height = 64,
                                                       .Format = CU_AD_FORMAT_FLOAT,
                                                       .NumChannels = 1}));
    OK(cu.Array3DGetDescriptor(&found, array));
    CHECK(found.Width == 100U + value % 4 && holds_only(block, value, 4096, worker->stream));
    do
        result = cu.ArrayDestroy(array);
    while (result == CUDA_ERROR_UNKNOWN);
    OK(result);
    do
        result = dice % 2 ? cu.MemFree(block) : cu.MemFreeAsync(block, worker->stream);
    while (result == CUDA_ERROR_UNKNOWN);
    OK(result);
}

static void operate(struct worker *worker)
{
    if (worker->generation != generation) {
        OK(cu.CtxSetCurrent(primary));
        worker->stream = gpu_stream();
        worker->generation = generation;
    }
    uint64_t dice = random_below(&worker->seed, 400);
    if (dice == 0)
        swap_inside_capture(worker);
    if (dice == 1) {
        gpu_use(0);
        OK(cu.DevicePrimaryCtxRelease(0));
    }
    if (dice >= 2 && dice < 22)
        use_another_kind(worker, dice);
    if (dice >= 390) {
        OK(cu.StreamDestroy(worker->stream));
        worker->stream = gpu_stream();
    }
    swap_with_slot(worker);
}

static void reset(void)
{
    OK(pthread_rwlock_wrlock(&world));
    OK(cu.DevicePrimaryCtxReset(0));
    primary = gpu_use(0);
    generation++;
    for (int i = 0; i < SLOTS; i++)
        free(atomic_exchange(&slots[i], NULL));
    OK(pthread_rwlock_unlock(&world));
}

static void *work(void *argument)
{
    for (long left = 0; (left = remaining--) > 0;) {
        if (left < operations && left % (operations / (RESETS + 1) + 1) == 0)
            reset();
        OK(pthread_rwlock_rdlock(&world));
        operate(argument);
        OK(pthread_rwlock_unlock(&world));
    }
    return NULL;
}

int main(int argc, char **argv)
{
    CHECK(argc == 3 && gpu_load());
    primary = gpu_use(0);
    uint64_t seed = strtoull(argv[1], NULL, 10);
    remaining = operations = strtol(argv[2], NULL, 10);

    struct worker workers[THREADS] = {0};
    pthread_t threads[THREADS];
    for (unsigned i = 0; i < THREADS; i++) {
        workers[i].seed = seed * THREADS + i;
        threads[i] = thread_start(work, &workers[i]);
    }
    for (int i = 0; i < THREADS; i++)
        thread_join(threads[i]);

    struct worker last = {.stream = gpu_stream()};
    for (int i = 0; i < SLOTS; i++)
        if (slots[i])
            verify_and_free(&last, slots[i]);
    return 0;
}
