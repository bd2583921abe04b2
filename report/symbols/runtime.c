#include "report/symbols/runtime.h"

#include "base/prefix.h"

#include <ctype.h>
#include <string.h>

static bool is_entry_point(const char *function)
{
    static const char *const names[] = {
        "cudaFree",
        "cudaFreeAsync",
        "cudaFreeAsync_ptsz",
        "cudaFreeHost",
        "cudaHostAlloc",
        "cudaHostRegister",
        "cudaHostUnregister",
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
        "cudaGraphInstantiate",
        "cudaGraphInstantiateWithFlags",
        "cudaGraphInstantiateWithParams",
        "cudaGraphInstantiateWithParams_ptsz",
        "cudaGraphExecUpdate",
        "cudaIpcOpenMemHandle",
        "cudaIpcCloseMemHandle",
        "cudaMemPoolImportPointer",
    };
    /* A template's name comes with its return type, and a C++ name with its parameters. */
    if (starts_with(function, "cudaError "))
        function += strlen("cudaError ");
    if (starts_with(function, "cudaMemcpy"))
        return true;
    size_t length = strcspn(function, "<(.");
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (strlen(names[i]) == length && starts_with(function, names[i]))
            return true;
    return false;
}

bool runtime_owns(const struct module *module, const char *function, const char *file)
{
    return (module && starts_with(basename(module->path), "libcudart")) ||
           (file && strcmp(basename(file), "cuda_runtime.h") == 0) ||
           (function && (starts_with(function, "libcudart_static_") || is_entry_point(function)));
}

enum purpose runtime_purpose_of(const char *function)
{
    if (!function || !starts_with(function, "cuda") || !isupper(function[strlen("cuda")]))
        return CALL_UNKNOWN;
    return starts_with(function, "cudaFree") || starts_with(function, "cudaHostUnregister") ||
                   starts_with(function, "cudaIpcCloseMemHandle")
               ? CALL_FREES
               : CALL_FREES_NOTHING;
}
