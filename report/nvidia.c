#include "report/nvidia.h"

#include <dlfcn.h>
#include <string.h>

const char *const nvidia_libraries[NVIDIA_LIBRARY_COUNT] = {
    "libcublas",   "libcudnn", "libcufft", "libcufile",  "libcurand", "libcusolver", "libcusparse",
    "libcutensor", "libnccl",  "libnpp",   "libnvinfer", "libnvjpeg", "libnvshmem",
};

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

int nvidia_library_of(const char *path)
{
    for (int i = 0; i < NVIDIA_LIBRARY_COUNT; i++)
        if (starts_with(basename(path), nvidia_libraries[i]))
            return i;
    return -1;
}

static int library_of(const struct frame *frame)
{
    return frame->module ? nvidia_library_of(frame->module->path) : -1;
}

/* Such as cublasCreate or cufftPlan1d. Exported names are enough, and cost no debug information. */
static bool makes_a_handle(const struct frame *frame)
{
    Dl_info info;
    void *address = (void *)frame_address(frame); // NOLINT(performance-no-int-to-ptr)
    return address && dladdr(address, &info) && info.dli_sname &&
           (strstr(info.dli_sname, "Create") || strstr(info.dli_sname, "Plan"));
}

/* A handle's memory goes when the handle is destroyed, so if it is left, the program left it. */
int nvidia_keeper_of(struct frames allocation)
{
    for (size_t i = 0; i < allocation.count && library_of(&allocation.items[i]) >= 0; i++)
        if (makes_a_handle(&allocation.items[i]))
            return -1;
    return allocation.count ? library_of(allocation.items) : -1;
}

static bool is_entry_point(const char *function)
{
    static const char *const names[] = {
        "cudaFree",
        "cudaFreeAsync",
        "cudaFreeAsync_ptsz",
        "cudaFreeHost",
        "cudaHostAlloc",
        "cudaMalloc",
        "cudaMalloc3D",
        "cudaMallocHost",
        "cudaMallocPitch",
        "cudaMallocManaged",
        "cudaMallocAsync",
        "cudaMallocAsync_ptsz",
        "cudaMallocFromPoolAsync",
        "cudaMallocFromPoolAsync_ptsz",
        "cudaMallocArray",
        "cudaMalloc3DArray",
        "cudaMallocMipmappedArray",
        "cudaFreeArray",
        "cudaFreeMipmappedArray",
    };
    /* A template's name comes with its return type, and a C++ name with its parameters. */
    if (starts_with(function, "cudaError "))
        function += strlen("cudaError ");
    size_t length = strcspn(function, "<(.");
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (strlen(names[i]) == length && starts_with(function, names[i]))
            return true;
    return false;
}

bool nvidia_is_runtime(const struct module *module, const char *function, const char *file)
{
    return (module && starts_with(basename(module->path), "libcudart")) ||
           (file && strcmp(basename(file), "cuda_runtime.h") == 0) ||
           (function && (starts_with(function, "libcudart_static_") || is_entry_point(function)));
}
