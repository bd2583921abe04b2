#include "tests/support/copy.h"

static struct functions per_thread;

static void resolve_per_thread(void)
{
    per_thread = gpu_per_thread_functions();
}

static const struct functions *functions_for(const struct copy *copy)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!copy->is_per_thread)
        return &cu;
    OK(pthread_once(&once, resolve_per_thread));
    return &per_thread;
}

#define CALL(copy, name, async_name, ...)                                            \
    ((copy)->is_async ? functions_for(copy)->async_name(__VA_ARGS__, (copy)->stream) \
                      : functions_for(copy)->name(__VA_ARGS__))

static CUresult try_unified(const struct copy *copy)
{
    CUdeviceptr host = (uintptr_t)copy->host + copy->on_host.x;
    CUdeviceptr device = copy->device + copy->on_device.x;
    return copy->direction == COPY_UP ? CALL(copy, Memcpy, MemcpyAsync, device, host, copy->width)
                                      : CALL(copy, Memcpy, MemcpyAsync, host, device, copy->width);
}

static CUresult try_typed(const struct copy *copy)
{
    unsigned char *host = copy->host + copy->on_host.x;
    size_t x = copy->on_device.x;
    if (copy->array && copy->direction == COPY_UP)
        return CALL(copy, MemcpyHtoA, MemcpyHtoAAsync, copy->array, x, host, copy->width);
    if (copy->array)
        return CALL(copy, MemcpyAtoH, MemcpyAtoHAsync, host, copy->array, x, copy->width);
    if (copy->direction == COPY_UP)
        return CALL(copy, MemcpyHtoD, MemcpyHtoDAsync, copy->device + x, host, copy->width);
    return CALL(copy, MemcpyDtoH, MemcpyDtoHAsync, host, copy->device + x, copy->width);
}

/* The fields that CUDA_MEMCPY2D and CUDA_MEMCPY3D share. Each `end` is src or dst. */
#define FLAT_FIELDS(copy, host_end, device_end)                                                   \
    .WidthInBytes = (copy)->width, .Height = (copy)->height,                                      \
    .host_end##MemoryType = CU_MEMORYTYPE_HOST, .host_end##Host = (copy)->host,                   \
    .host_end##XInBytes = (copy)->on_host.x, .host_end##Y = (copy)->on_host.y,                    \
    .host_end##Pitch = (copy)->on_host.pitch,                                                     \
    .device_end##MemoryType = (copy)->array ? CU_MEMORYTYPE_ARRAY : CU_MEMORYTYPE_DEVICE,         \
    .device_end##Device = (copy)->array ? 0 : (copy)->device, .device_end##Array = (copy)->array, \
    .device_end##XInBytes = (copy)->on_device.x, .device_end##Y = (copy)->on_device.y,            \
    .device_end##Pitch = (copy)->array ? 0 : (copy)->on_device.pitch

#define SOLID_FIELDS(copy, host_end, device_end)                                          \
    FLAT_FIELDS(copy, host_end, device_end),                                              \
        .Depth = (copy)->depth, .host_end##Z = (copy)->on_host.z,                         \
        .host_end##Height = (copy)->on_host.height, .device_end##Z = (copy)->on_device.z, \
        .device_end##Height = (copy)->array ? 0 : (copy)->on_device.height

static CUresult try_2d(const struct copy *copy)
{
    CUDA_MEMCPY2D up = {FLAT_FIELDS(copy, src, dst)};
    CUDA_MEMCPY2D down = {FLAT_FIELDS(copy, dst, src)};
    const CUDA_MEMCPY2D *flat = copy->direction == COPY_UP ? &up : &down;
    return copy->function == COPY_2D ? CALL(copy, Memcpy2D, Memcpy2DAsync, flat)
                                     : CALL(copy, Memcpy2DUnaligned, Memcpy2DAsync, flat);
}

static CUresult try_3d(const struct copy *copy)
{
    CUDA_MEMCPY3D up = {SOLID_FIELDS(copy, src, dst)};
    CUDA_MEMCPY3D down = {SOLID_FIELDS(copy, dst, src)};
    return CALL(copy, Memcpy3D, Memcpy3DAsync, copy->direction == COPY_UP ? &up : &down);
}

CUresult copy_try(const struct copy *copy)
{
    switch (copy->function) {
    case COPY_UNIFIED:
        return try_unified(copy);
    case COPY_TYPED:
        return try_typed(copy);
    case COPY_3D:
        return try_3d(copy);
    default:
        return try_2d(copy);
    }
}

CUstream copy_stream(const struct copy *copy)
{
    if (copy->is_async && copy->stream)
        return copy->stream;
    return copy->is_per_thread ? CU_STREAM_PER_THREAD : CU_STREAM_LEGACY;
}

size_t copy_row_offset(const struct copy_placement *placement, size_t y, size_t z)
{
    return ((placement->z + z) * placement->height + placement->y + y) * placement->pitch +
           placement->x;
}

#define PLACEMENT_FORMAT "at %zu,%zu,%zu pitch %zu height %zu"
#define PLACEMENT_VALUES(at) (at).x, (at).y, (at).z, (at).pitch, (at).height

void copy_describe(const struct copy *copy, FILE *file)
{
    static const char *const names[] = {[COPY_UNIFIED] = "unified",
                                        [COPY_TYPED] = "typed",
                                        [COPY_2D] = "2D",
                                        [COPY_2D_UNALIGNED] = "unaligned 2D",
                                        [COPY_3D] = "3D"};
    fprintf(file, "%s%s%s %s of %zux%zux%zu, host " PLACEMENT_FORMAT ", %s " PLACEMENT_FORMAT "\n",
            copy->is_per_thread ? "per-thread " : "", copy->is_async ? "asynchronous " : "",
            names[copy->function], copy->direction == COPY_UP ? "upload" : "download", copy->width,
            copy->height, copy->depth, PLACEMENT_VALUES(copy->on_host),
            copy->array ? "array" : "device", PLACEMENT_VALUES(copy->on_device));
}
