#include "pool/kind.h"

const struct kind kinds[KIND_COUNT] = {
    /* Device blocks stay whole, as IPC and RDMA partners expect. */
    [MEMORY_DEVICE] = {"device", "Device", "cudaMalloc", "cudaFree", "GPUPOOL_DEVICE",
                       offsetof(struct options, device), ORIGIN_DEVICE, CARVE_NEVER,
                       .cache_percent = 25, .is_on_gpu = true, .has_ipc = true,
                       .frees_in_stream = true},
    /* Pinning costs by the byte. */
    [MEMORY_PINNED] = {"pinned", "Pinned", "cudaMallocHost", "cudaFreeHost", "GPUPOOL_PINNED",
                       offsetof(struct options, pinned), ORIGIN_PINNED, CARVE_ALIKE,
                       .cache_percent = 5, .has_flags = true},
};

enum memory_kind kind_named(const char *name)
{
    enum memory_kind kind = 0;
    while (kind < KIND_COUNT && parse_word(name, kinds[kind].name) < 0)
        kind++;
    return kind;
}
