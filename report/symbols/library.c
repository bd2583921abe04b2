#include "report/symbols/library.h"

#include <stdio.h>
#include <string.h>

#define POOLS(name, remedy) \
    name " is loaded, which has its own pool and so leaves gpupool little to do" remedy

/* The first row that fits names a frame. The last whose pool is loaded gives the advice. */
const struct library libraries[] = {
    {.name = "PyTorch",
     .modules = "libtorch|libc10",
     .namespaces = "at::|c10::",
     .folders = "/torchinductor_|<eval_with_key>", /* the code that torch.compile writes */
     .packages = "torch/",
     .cache_code = "/libc10_cuda.so|/libtorch_cuda",
     .pool_module = "/libc10_cuda.so",
     .pool_advice = POOLS("PyTorch", "; PYTORCH_NO_CUDA_MEMORY_CACHING=1 turns that off")},
    {.name = "CuPy",
     .folders = CUPY_WRAPPER,
     .packages = "cupy",
     .cache_code = "/cupy/cuda/|-packages/cupy/|" CUPY_WRAPPER,
     .binding_code = "/cupy_backends/",
     .pool_module = CUPY_POOL,
     .pool_advice = POOLS("CuPy", "; cupy.cuda.set_allocator(None) turns that off")},
    {.name = "JAX",
     .packages = "jax",
     .cache_code = "/xla_cuda_plugin.so|-packages/jax_cuda",
     .pool_module = "/xla_cuda_plugin.so",
     .pool_advice = POOLS("JAX", "")},
    {.name = "Numba", .packages = "numba", .cache_code = "/numba/cuda/cudadrv/|/numba/cuda/cext/"},
    {.name = "TensorFlow",
     .pool_module = "/libtensorflow_framework.so",
     .pool_advice = POOLS("TensorFlow", "")},
    {.name = "ONNX Runtime",
     .pool_module = "/libonnxruntime_providers_cuda.so",
     .pool_advice = POOLS("ONNX Runtime", "")},
    {.name = "RMM",
     .namespaces = "rmm::",
     .pool_module = "/librmm.so",
     .pool_advice = POOLS("RMM", "")},
    {.name = LIBRARY_CUDA,
     .modules = "libcudart",
     .packages = "cuda/",
     .binding_code = "/libcudart|/cuda/bindings/"},
    {.name = "cuBLAS", .modules = "libcublas", .is_cached_by_frameworks = true},
    {.name = "cuDNN", .modules = "libcudnn", .is_cached_by_frameworks = true},
    {.name = "cuFFT", .modules = "libcufft", .is_cached_by_frameworks = true},
    {.name = "cuRAND", .modules = "libcurand", .is_cached_by_frameworks = true},
    {.name = "cuSOLVER", .modules = "libcusolver", .is_cached_by_frameworks = true},
    {.name = "cuSPARSE", .modules = "libcusparse", .is_cached_by_frameworks = true},
    {.name = "cuTENSOR", .modules = "libcutensor", .is_cached_by_frameworks = true},
    {.name = "NCCL", .modules = "libnccl"}, /* a script must end its communicators itself */
    {.name = "cuFile", .modules = "libcufile"},
    {.name = "NPP", .modules = "libnpp"},
    {.name = "TensorRT", .modules = "libnvinfer"},
    {.name = "nvJPEG", .modules = "libnvjpeg"},
    {.name = "NVSHMEM", .modules = "libnvshmem"},
    {.name = "OpenMP", .modules = "libgomp|libomp"},
    {.name = "Kokkos", .namespaces = "Kokkos::"},
    {.name = "gpupool", .modules = "libgpupool"}, /* around PyTorch's pinned allocator */
    {.name = "pybind11", .namespaces = "pybind11::"},
    {.name = "Thrust",
     .namespaces = "thrust::|cub::|cuda::std::",
     .folders = "/include/thrust/|/include/cub/|/include/cccl/"},
    {.name = LIBRARY_CXX,
     .modules = "libstdc++",
     .namespaces = "std::|__gnu_cxx::",
     .folders = "/include/c++/"},
    {.name = LIBRARY_PYTHON,
     .modules = "python|libpython|libffi",
     .folders = "/lib/python3|/lib64/python3|<frozen ",
     .binding_code = "/_ctypes.|/libffi|/bin/python|/libpython"},
    /* libc calls back into its caller, as in pthread_once(). */
    {.name = LIBRARY_C, .modules = "libc.so|libpthread|ld-linux", .binding_code = "/libc.so"},
    {0},
};

bool library_list_matches(const char *list, enum match match, const char *text)
{
    for (size_t length = 0; text && list && *list; list += length + (list[length] == '|')) {
        length = strcspn(list, "|");
        if (memmem(text, match == AT_START ? strnlen(text, length) : strlen(text), list, length))
            return true;
    }
    return false;
}

enum column { MODULES, NAMESPACES, FOLDERS, PACKAGES };

/* The name of the first library whose list in that column matches the text, or NULL. */
static const char *first_with(enum column column, const char *text)
{
    for (const struct library *library = libraries; library->name; library++) {
        const char *lists[] = {[MODULES] = library->modules,
                               [NAMESPACES] = library->namespaces,
                               [FOLDERS] = library->folders,
                               [PACKAGES] = library->packages};
        if (library_list_matches(lists[column], column == FOLDERS ? ANYWHERE : AT_START, text))
            return library->name;
    }
    return NULL;
}

/* The rest of a path in site-packages or dist-packages, or NULL. */
static const char *package_in(const char *path)
{
    const char *folder = strstr(path, "/site-packages/") ?: strstr(path, "/dist-packages/");
    return folder ? folder + strlen("/site-packages/") : NULL;
}

static const char *by_path(const struct source_location *location, const char *path)
{
    const char *package = package_in(path);
    if (!package)
        return first_with(FOLDERS, path);
    /* An extension that has debug information is likely the one that the user is working on. */
    bool is_own = location->file && !frame_is_python(location->frame);
    return first_with(PACKAGES, package) ?: is_own ? NULL : package;
}

static const char *find(const struct source_location *location, const char *name)
{
    const char *path = location->frame->module ? location->frame->module->path : "";
    if (frame_is_python(location->frame))
        return by_path(location, path);
    const char *library = first_with(MODULES, basename(path));
    library = library ?: by_path(location, path);
    library = library ?: first_with(NAMESPACES, name);
    return library ?: first_with(FOLDERS, location->file);
}

struct text library_of(const struct source_location *location, const char *name)
{
    const char *library = find(location, name) ?: "";
    struct text text;
    snprintf(text.chars, sizeof text.chars, "%.*s", (int)strcspn(library, "./"), library);
    return text;
}
