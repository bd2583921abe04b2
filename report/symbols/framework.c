#include "report/symbols/framework.h"

#include "report/stacks/stack.h"

#include <link.h>
#include <stdio.h>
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

/*
 * An allocation's innermost frame decides whose it is. Code with NULL here leaves that to its
 * caller.
 */
static const struct keeper {
    const char *path, *framework;
} reclaimers[] = {
    {"/libc10_cuda.so", "PyTorch"},
    {"/libtorch_cuda", "PyTorch"},
    {"/cupy/cuda/", "CuPy"},
    {"-packages/cupy/", "CuPy"},
    {"/xla_cuda_plugin.so", "JAX"},
    {"-packages/jax_cuda", "JAX"},
    {"/numba/cuda/cudadrv/", "Numba"},
    {"/numba/cuda/cext/", "Numba"},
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

static int has_in_path(struct dl_phdr_info *info, size_t size, void *part)
{
    (void)size;
    return strstr(info->dlpi_name, part) != NULL;
}

static bool is_loaded(const char *part_of_path)
{
    return dl_iterate_phdr(has_in_path, (void *)part_of_path);
}

const char *framework_advice(void)
{
    for (size_t i = 0; i < sizeof frameworks / sizeof *frameworks; i++)
        if (is_loaded(frameworks[i].module))
            return frameworks[i].advice;
    return NULL;
}

static const struct keeper *reclaimer_of(const struct module *module)
{
    for (size_t i = 0; module && i < sizeof reclaimers / sizeof *reclaimers; i++)
        if (strstr(module->path, reclaimers[i].path))
            return &reclaimers[i];
    return NULL;
}

const char *framework_keeping(struct frames allocation)
{
    for (size_t i = 0; i < allocation.count; i++) {
        const struct keeper *reclaimer = reclaimer_of(allocation.items[i].module);
        if (!reclaimer || reclaimer->framework)
            return reclaimer ? reclaimer->framework : NULL;
    }
    return NULL;
}

const char *framework_presumed(void)
{
    static char names[64];
    if (stack_is_taken_of_allocations())
        return NULL;
    for (const struct keeper *reclaimer = reclaimers; reclaimer->framework; reclaimer++) {
        size_t length = strlen(names);
        if (!strstr(names, reclaimer->framework) && is_loaded(reclaimer->path))
            snprintf(names + length, sizeof names - length, "%s%s", length ? " or " : "",
                     reclaimer->framework);
    }
    return *names ? names : NULL;
}
