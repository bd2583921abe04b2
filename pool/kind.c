#include "pool/kind.h"

const struct kind kinds[REPORTED_KIND_COUNT] = {
    /* Device blocks stay whole, as IPC and RDMA partners expect. */
    [MEMORY_DEVICE] = {"device", "Device", "cudaMalloc", "cudaFree", "GPUPOOL_DEVICE",
                       offsetof(struct options, device), ORIGIN_DEVICE, CARVE_NEVER,
                       .cache_percent = 25, MEMORY_DEVICE, .is_basic = true, .is_on_gpu = true,
                       .has_ipc = true, .frees_in_stream = true},
    /* Pinning costs by the byte. */
    [MEMORY_PINNED] = {"pinned", "Pinned", "cudaMallocHost", "cudaFreeHost", "GPUPOOL_PINNED",
                       offsetof(struct options, pinned), ORIGIN_PINNED, CARVE_SMALL,
                       .cache_percent = 5, MEMORY_PINNED, .is_basic = true, .has_flags = true},
    /* These two go back only while the GPU is idle, and so keep less. */
    [MEMORY_MANAGED] = {"managed", "Managed", "cudaMallocManaged", "cudaFree", "GPUPOOL_MANAGED",
                        offsetof(struct options, managed), ORIGIN_MANAGED, CARVE_NEVER,
                        .cache_percent = 5, MEMORY_DEVICE, .is_paged = true, .is_on_gpu = true,
                        .has_flags = true},
    [MEMORY_ARRAY] = {"array", "Array", "cudaMallocArray", "cudaFreeArray", "GPUPOOL_ARRAY",
                      offsetof(struct options, array), ORIGIN_ARRAY, CARVE_NEVER,
                      .cache_percent = 5, MEMORY_ARRAY, .has_shapes = true, .is_on_gpu = true},
    [MEMORY_STREAM_ORDERED] = {"stream-ordered", "Stream-ordered", "cudaMallocAsync",
                               "cudaFreeAsync", "GPUPOOL_STREAM_ORDERED",
                               offsetof(struct options, stream_ordered), ORIGIN_STREAM_ORDERED,
                               CARVE_NEVER, .cache_percent = 25, MEMORY_DEVICE,
                               .is_kept_by_driver = true, .is_on_gpu = true},
    [MEMORY_VIRTUAL] = {"virtual", "Virtual", .is_on_gpu = true},
    [MEMORY_REGISTERED] = {"registered", "Registered", .is_on_gpu = false},
    [MEMORY_GRAPH] = {"graph", "Graph", .is_on_gpu = true},
    [MEMORY_IMPORTED] = {"imported", "Imported", .is_on_gpu = true},
};

enum memory_kind kind_named(const char *name)
{
    enum memory_kind kind = 0;
    while (kind < KIND_COUNT && parse_word(name, kinds[kind].name) < 0)
        kind++;
    return kind;
}
