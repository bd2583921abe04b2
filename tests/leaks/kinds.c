/*
 * Usage: kinds [WAY ENDING]
 * Makes 4 MiB in one way, or lists the ways. The ending is free, leave or reset.
 * To import memory, it exports the memory and starts itself again, with a third argument.
 */
#include "tests/support/gpu.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define SIZE (4 * MIB)

static bool frees;
static char **arguments;

static void managed(void)
{
    CUdeviceptr block = 0;
    OK(cu.MemAllocManaged(&block, SIZE, CU_MEM_ATTACH_GLOBAL));
    OK(frees && cu.MemFree(block));
}

static void stream_ordered(void)
{
    CUdeviceptr block = 0;
    OK(cu.MemAllocAsync(&block, SIZE, NULL));
    OK(frees && cu.MemFreeAsync(block, NULL));
}

static void stream_ordered_across_contexts(void)
{
    CUdeviceptr block = 0;
    OK(cu.MemAllocAsync(&block, SIZE, NULL) || cu.CtxSynchronize());
    OK(cu.DevicePrimaryCtxRelease(0));
    gpu_use(0);
    OK(frees && cu.MemFreeAsync(block, NULL));
}

static void in_a_tuned_pool(void)
{
    CUmemoryPool pool = NULL;
    CUdeviceptr block = 0;
    OK(cu.DeviceGetDefaultMemPool(&pool, 0));
    OK(cu.MemPoolSetAttribute(pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &(cuuint64_t){~0ULL}));
    OK(cu.MemAllocAsync(&block, SIZE, NULL));
    OK(frees && cu.MemFreeAsync(block, NULL));
}

static void in_a_pool_of_its_own(void)
{
    CUmemPoolProps properties = {.allocType = CU_MEM_ALLOCATION_TYPE_PINNED,
                                 .location.type = CU_MEM_LOCATION_TYPE_DEVICE};
    CUmemoryPool pool = NULL;
    CUdeviceptr block = 0;
    OK(cu.MemPoolCreate(&pool, &properties));
    OK(cu.MemAllocFromPoolAsync(&block, SIZE, pool, NULL));
    OK(frees && (cu.CtxSynchronize() || cu.MemFree(block)));
}

static void array(void)
{
    CUarray block = NULL;
    OK(cu.ArrayCreate(&block, &(CUDA_ARRAY_DESCRIPTOR){.Width = 1024,
                                                       .Height = 1024,
                                                       .Format = CU_AD_FORMAT_FLOAT,
                                                       .NumChannels = 1}));
    OK(frees && cu.ArrayDestroy(block));
}

static void too_wide_to_pool(void)
{
    CUarray block = NULL;
    OK(cu.ArrayCreate(
        &block, &(CUDA_ARRAY_DESCRIPTOR){
                    .Width = 65536, .Height = 16, .Format = CU_AD_FORMAT_FLOAT, .NumChannels = 1}));
    OK(frees && cu.ArrayDestroy(block));
}

/* A call that the driver refuses frees nothing. */
static void registered(void)
{
    char *block = aligned_alloc(4096, SIZE);
    OK(cu.MemHostRegister(block, SIZE, 0));
    CHECK(cu.MemHostUnregister(block + 4096) != CUDA_SUCCESS);
    OK(frees && cu.MemHostUnregister(block));
} // NOLINT(clang-analyzer-unix.Malloc)

static CUmemGenericAllocationHandle create(size_t size, CUmemLocationType place)
{
    CUmemAllocationProp properties = {.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                      .location.type = place};
    CUmemGenericAllocationHandle handle = 0;
    OK(cu.MemCreate(&handle, size, &properties, 0));
    return handle;
}

static void never_mapped(void)
{
    CUmemGenericAllocationHandle handle = create(SIZE, CU_MEM_LOCATION_TYPE_DEVICE);
    OK(frees && cu.MemRelease(handle));
}

static void virtual_on_the_host(void)
{
    CUmemGenericAllocationHandle handle = create(SIZE, CU_MEM_LOCATION_TYPE_HOST_NUMA);
    OK(frees && cu.MemRelease(handle));
}

/* Each handle is released before the next is made, and so could have the same value. */
static CUdeviceptr map_pieces(size_t count)
{
    CUdeviceptr start = 0;
    OK(cu.MemAddressReserve(&start, SIZE, 0, 0, 0));
    for (size_t at = 0; at < SIZE; at += SIZE / count) {
        CUmemGenericAllocationHandle handle = create(SIZE / count, CU_MEM_LOCATION_TYPE_DEVICE);
        OK(cu.MemMap(start + at, SIZE / count, 0, handle, 0));
        OK(cu.MemRelease(handle));
    }
    return start;
}

static void held_by_mappings(void)
{
    CUdeviceptr start = map_pieces(2);
    OK(frees && cu.MemUnmap(start, SIZE));
}

static void held_by_a_second_handle(void)
{
    CUdeviceptr start = map_pieces(1);
    CUmemGenericAllocationHandle handle = 0;
    OK(cu.MemRetainAllocationHandle(&handle, host_pointer(start)));
    OK(cu.MemUnmap(start, SIZE));
    OK(frees && cu.MemRelease(handle));
}

static CUstream begin_capture(void)
{
    CUstream stream = gpu_stream();
    OK(cu.StreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    return stream;
}

static CUgraph end_capture(CUstream stream)
{
    CUgraph graph = NULL;
    OK(cu.StreamEndCapture(stream, &graph));
    return graph;
}

static CUgraph capture_allocation(CUdeviceptr *block, size_t size)
{
    CUstream stream = begin_capture();
    OK(cu.MemAllocAsync(block, size, stream));
    return end_capture(stream);
}

static CUgraphExec instantiate(CUgraph graph, unsigned flags)
{
    CUgraphExec executable = NULL;
    OK(cu.GraphInstantiateWithFlags(&executable, graph, flags) || cu.GraphDestroy(graph));
    return executable;
}

static void launch_and_destroy(CUgraphExec executable, int launches)
{
    while (launches-- > 0)
        OK(cu.GraphLaunch(executable, NULL));
    OK(cu.CtxSynchronize() || cu.GraphExecDestroy(executable));
}

static void graph_that_is_launched(void)
{
    CUdeviceptr block = 0;
    launch_and_destroy(instantiate(capture_allocation(&block, SIZE), 0), !frees);
}

static void graph_and_a_later_free(void)
{
    CUdeviceptr block = 0;
    CUgraphExec executable = instantiate(capture_allocation(&block, SIZE), 0);
    OK(cu.GraphLaunch(executable, NULL) || cu.MemFreeAsync(block, NULL));
    launch_and_destroy(executable, 1);
    OK(frees && cu.MemFree(block));
}

/* The second allocation can get the first one's address. */
static void graph_that_frees_its_own(void)
{
    CUdeviceptr block = 0;
    CUstream stream = begin_capture();
    OK(cu.MemAllocAsync(&block, 2 * SIZE, stream) || cu.MemFreeAsync(block, stream));
    OK(cu.MemAllocAsync(&block, SIZE, stream));
    OK(frees && cu.MemFreeAsync(block, stream));
    launch_and_destroy(instantiate(end_capture(stream), 0), 1);
}

/* Each launch frees the block of the one before, which leaves the last for the program. */
static void graph_that_frees_on_launch(void)
{
    CUdeviceptr block = 0;
    CUgraph graph = capture_allocation(&block, SIZE);
    launch_and_destroy(instantiate(graph, CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH), 3);
    OK(frees && cu.MemFreeAsync(block, NULL));
}

/* A free that is captured frees nothing until its graph is launched. */
static void graph_and_one_that_frees(void)
{
    CUdeviceptr block = 0;
    CUgraphExec first = instantiate(capture_allocation(&block, SIZE), 0);
    OK(cu.GraphLaunch(first, NULL));
    CUstream stream = begin_capture();
    OK(cu.MemFreeAsync(block, stream));
    launch_and_destroy(instantiate(end_capture(stream), 0), frees);
    launch_and_destroy(first, 0);
}

static void graph_after_an_update(void)
{
    CUdeviceptr block = 0;
    CUgraphExec executable = instantiate(capture_allocation(&block, SIZE / 2), 0);
    CUgraphExecUpdateResultInfo verdict;
    OK(cu.GraphExecUpdate(executable, capture_allocation(&block, SIZE), &verdict));
    launch_and_destroy(executable, 1);
    OK(frees && cu.MemFree(block));
}

static void graph_built_by_hand(void)
{
    CUgraphNodeParams allocation = {
        .type = CU_GRAPH_NODE_TYPE_MEM_ALLOC,
        .alloc = {.poolProps = {.allocType = CU_MEM_ALLOCATION_TYPE_PINNED,
                                .location.type = CU_MEM_LOCATION_TYPE_DEVICE},
                  .bytesize = SIZE}};
    CUgraph graph = NULL;
    CUgraphNode node = NULL;
    CUgraphExec executable = NULL;
    OK(cu.GraphCreate(&graph, 0) || cu.GraphAddNode(&node, graph, NULL, NULL, 0, &allocation));
    OK(cu.GraphInstantiateWithParams(&executable, graph, &(CUDA_GRAPH_INSTANTIATE_PARAMS){0}));
    launch_and_destroy(executable, 1);
    OK(frees && cu.MemFree(allocation.alloc.dptr));
}

#if CUDA_VERSION >= 12090
static void graph_inside_another(void)
{
    CUdeviceptr block = 0;
    CUgraphNodeParams child = {.type = CU_GRAPH_NODE_TYPE_GRAPH,
                               .graph = {.graph = capture_allocation(&block, SIZE),
                                         .ownership = CU_GRAPH_CHILD_GRAPH_OWNERSHIP_MOVE}};
    CUgraph graph = NULL;
    CUgraphNode node = NULL;
    OK(cu.GraphCreate(&graph, 0) || cu.GraphAddNode(&node, graph, NULL, NULL, 0, &child));
    launch_and_destroy(instantiate(graph, 0), 1);
    OK(frees && cu.MemFree(block));
}
#endif

#define BY_DESCRIPTOR CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR

struct exported {
    CUipcMemHandle handle;
    CUmemPoolPtrExportData pool_block;
    int pool, virtual;
};

static int run_importer(struct exported exported)
{
    int channel[2];
    exported.pool = dup(exported.pool); /* which clears close-on-exec */
    exported.virtual = dup(exported.virtual);
    OK(pipe2(channel, O_CLOEXEC));
    CHECK(write(channel[1], &exported, sizeof exported) == sizeof exported);
    if (fork() == 0) {
        dup2(channel[0], STDIN_FILENO);
        _exit(execl(arguments[0], arguments[0], arguments[1], arguments[2], "importer", NULL));
    }
    int status = 0;
    CHECK(wait(&status) > 0 && WIFEXITED(status));
    return WEXITSTATUS(status);
}

static int export_and_run_importer(void)
{
    CUmemLocation gpu = {.type = CU_MEM_LOCATION_TYPE_DEVICE};
    CUmemPoolProps shared_pool = {
        .allocType = CU_MEM_ALLOCATION_TYPE_PINNED, .handleTypes = BY_DESCRIPTOR, .location = gpu};
    CUmemAllocationProp shared = {.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                  .requestedHandleTypes = BY_DESCRIPTOR,
                                  .location = gpu};
    struct exported exported = {0};
    CUmemoryPool pool = NULL;
    CUdeviceptr pool_block = 0;
    CUmemGenericAllocationHandle virtual = 0;
    /* An importer sees the whole allocation, and so the 256 bytes of check's guard. */
    CUdeviceptr block = allocate(ON_DEVICE, SIZE - 256);
    OK(cu.IpcGetMemHandle(&exported.handle, block));
    OK(cu.MemPoolCreate(&pool, &shared_pool));
    OK(cu.MemAllocFromPoolAsync(&pool_block, SIZE, pool, NULL) || cu.CtxSynchronize());
    OK(cu.MemPoolExportToShareableHandle(&exported.pool, pool, BY_DESCRIPTOR, 0));
    OK(cu.MemPoolExportPointer(&exported.pool_block, pool_block));
    OK(cu.MemCreate(&virtual, SIZE, &shared, 0));
    OK(cu.MemExportToShareableHandle(&exported.virtual, virtual, BY_DESCRIPTOR, 0));
    int status = run_importer(exported);
    OK(cu.MemFree(block) || cu.MemFree(pool_block) || cu.MemRelease(virtual));
    return status;
}

/* Returns only in the importer. */
static struct exported receive(void)
{
    if (!arguments[3])
        exit(export_and_run_importer());
    struct exported exported;
    CHECK(read(STDIN_FILENO, &exported, sizeof exported) == sizeof exported);
    return exported;
}

static void opened_by_ipc(void)
{
    CUdeviceptr block = 0;
    OK(cu.IpcOpenMemHandle(&block, receive().handle, CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS));
    OK(frees && cu.IpcCloseMemHandle(block));
}

static void opened_twice_by_ipc(void)
{
    CUipcMemHandle handle = receive().handle;
    CUdeviceptr block = 0;
    for (int i = 0; i < 2; i++)
        OK(cu.IpcOpenMemHandle(&block, handle, CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS));
    OK(cu.IpcCloseMemHandle(block));
    OK(frees && cu.IpcCloseMemHandle(block));
}

static void in_a_pool_of_another_process(void)
{
    struct exported exported = receive();
    CUmemoryPool pool = NULL;
    CUdeviceptr block = 0;
    OK(cu.MemPoolImportFromShareableHandle(&pool, host_pointer((uint64_t)exported.pool),
                                           BY_DESCRIPTOR, 0));
    for (int i = 0; i < 2; i++) /* which takes only one free */
        OK(cu.MemPoolImportPointer(&block, pool, &exported.pool_block));
    OK(frees && cu.MemFree(block));
}

static void virtual_of_another_process(void)
{
    CUmemGenericAllocationHandle handle = 0;
    CUdeviceptr start = 0;
    OK(cu.MemImportFromShareableHandle(&handle, host_pointer((uint64_t)receive().virtual),
                                       BY_DESCRIPTOR));
    OK(cu.MemAddressReserve(&start, SIZE, 0, 0, 0) || cu.MemMap(start, SIZE, 0, handle, 0));
    OK(cu.MemRelease(handle));
    OK(frees && cu.MemUnmap(start, SIZE));
}

#define WAY(function, kind) {.name = #function, .memory = (kind), .make = (function)},
static const struct way {
    const char *name, *memory;
    void (*make)(void);
} ways[] = {
    /* clang-format off */
    WAY(managed, "managed")
    WAY(stream_ordered, "stream-ordered")
    WAY(stream_ordered_across_contexts, "stream-ordered")
    WAY(in_a_tuned_pool, "stream-ordered")
    WAY(in_a_pool_of_its_own, "stream-ordered")
    WAY(array, "array")
    WAY(too_wide_to_pool, "array")
    WAY(registered, "registered")
    WAY(never_mapped, "virtual")
    WAY(virtual_on_the_host, "pinned")
    WAY(held_by_mappings, "virtual")
    WAY(held_by_a_second_handle, "virtual")
    WAY(graph_that_is_launched, "graph")
    WAY(graph_and_a_later_free, "graph")
    WAY(graph_that_frees_its_own, "graph")
    WAY(graph_that_frees_on_launch, "graph")
    WAY(graph_and_one_that_frees, "graph")
    WAY(graph_after_an_update, "graph")
    WAY(graph_built_by_hand, "graph")
#if CUDA_VERSION >= 12090
    WAY(graph_inside_another, "graph")
#endif
    WAY(opened_by_ipc, "imported")
    WAY(opened_twice_by_ipc, "imported")
    WAY(in_a_pool_of_another_process, "imported")
    WAY(virtual_of_another_process, "imported")
    /* clang-format on */
};

int main(int argc, char **argv)
{
    arguments = argv;
    for (const struct way *way = ways; way < ways + sizeof ways / sizeof *ways; way++) {
        if (argc < 3) {
            printf("%s\n", way->name);
        } else if (strcmp(argv[1], way->name) == 0) {
            CHECK(gpu_load());
            gpu_use(0);
            frees = strcmp(argv[2], "free") == 0;
            way->make();
            OK(cu.CtxSynchronize());
            OK(strcmp(argv[2], "reset") == 0 && cu.DevicePrimaryCtxReset(0));
            printf("%s\n", way->memory);
        }
    }
    return 0;
}
