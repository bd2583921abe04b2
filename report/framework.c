#include "report/framework.h"

#include <link.h>
#include <string.h>

#define POOLS(name, remedy) \
    name " is loaded, which has its own pool and so leaves gpupool little to do" remedy

/* A module is known by a part of its path. */
static const struct framework {
    const char *module, *advice;
} frameworks[] = {
    {"/librmm.so", POOLS("RMM", "")},
    {"/libonnxruntime_providers_cuda.so", POOLS("ONNX Runtime", "")},
    {"/libtensorflow_framework.so", POOLS("TensorFlow", "")},
    {"/xla_cuda_plugin.so", POOLS("JAX", "")},
    {"/cupy/cuda/memory.", POOLS("CuPy", "; cupy.cuda.set_allocator(None) turns that off")},
    {"/libc10_cuda.so", POOLS("PyTorch", "; PYTORCH_NO_CUDA_MEMORY_CACHING=1 turns that off")},
};

/* An allocation's innermost frame decides whose it is. Code with NULL here leaves that to its
 * caller. */
static const struct keeper {
    const char *path, *framework;
} keepers[] = {
    {"/libc10_cuda.so", "PyTorch"},
    {"/libtorch_cuda", "PyTorch"},
    {"/cupy/cuda/", "CuPy"},
    {"-packages/cupy/", "CuPy"},
    {"/xla_cuda_plugin.so", "JAX"},
    {"-packages/jax_cuda", "JAX"},
    {"/numba/cuda/cudadrv/", "Numba"},
    /* The runtime, and the libraries whose handles frameworks keep. A script must end NCCL's. */
    {"/libcudart", NULL},
    {"/libcublas", NULL},
    {"/libcudnn", NULL},
    {"/libcufft", NULL},
    {"/libcurand", NULL},
    {"/libcusolver", NULL},
    {"/libcusparse", NULL},
    {"/libcutensor", NULL},
    /* Bindings, which a script can also call itself. */
    {"/cupy_backends/", NULL},
    {"/cuda/bindings/", NULL},
    {"/_ctypes.", NULL},
    {"/libffi", NULL},
    {"/bin/python", NULL},
    {"/libpython", NULL},
    /* As in pthread_once(). */
    {"/libc.so", NULL},
};

static int is_loaded(struct dl_phdr_info *info, size_t size, void *framework)
{
    (void)size;
    return strstr(info->dlpi_name, ((const struct framework *)framework)->module) != NULL;
}

const char *framework_advice(void)
{
    for (size_t i = 0; i < sizeof frameworks / sizeof *frameworks; i++)
        if (dl_iterate_phdr(is_loaded, (void *)&frameworks[i]))
            return frameworks[i].advice;
    return NULL;
}

static const struct keeper *keeper_of(const struct module *module)
{
    for (size_t i = 0; module && i < sizeof keepers / sizeof *keepers; i++)
        if (strstr(module->path, keepers[i].path))
            return &keepers[i];
    return NULL;
}

const char *framework_keeping(struct frames allocation)
{
    for (size_t i = 0; i < allocation.count; i++) {
        const struct keeper *keeper = keeper_of(allocation.items[i].module);
        if (!keeper || keeper->framework)
            return keeper ? keeper->framework : NULL;
    }
    return NULL;
}
