#include "report/symbols/library.h"

#include <stdio.h>
#include <string.h>

/* Each list ends with an empty rule. */
struct rule {
    const char *text, *library;
};

/* How a module's file name starts. */
static const struct rule modules[] = {
    {"libc.so", LIBRARY_C},      {"libpthread", LIBRARY_C},
    {"ld-linux", LIBRARY_C},     {"libstdc++", LIBRARY_CXX},
    {"libgomp", "OpenMP"},       {"libomp", "OpenMP"},
    {"python", LIBRARY_PYTHON},  {"libpython", LIBRARY_PYTHON},
    {"libffi", LIBRARY_PYTHON},  {"libtorch", "PyTorch"},
    {"libc10", "PyTorch"},       {"libcudart", LIBRARY_CUDA},
    {"libcublas", "cuBLAS"},     {"libcudnn", "cuDNN"},
    {"libcufft", "cuFFT"},       {"libcufile", "cuFile"},
    {"libcurand", "cuRAND"},     {"libcusolver", "cuSOLVER"},
    {"libcusparse", "cuSPARSE"}, {"libcutensor", "cuTENSOR"},
    {"libnccl", "NCCL"},         {"libnpp", "NPP"},
    {"libnvinfer", "TensorRT"},  {"libnvjpeg", "nvJPEG"},
    {"libnvshmem", "NVSHMEM"},   {0},
};

/* How a function's name starts, for templates that are compiled into the program. */
static const struct rule namespaces[] = {
    {"thrust::", "Thrust"},
    {"cub::", "Thrust"},
    {"cuda::std::", "Thrust"},
    {"std::", LIBRARY_CXX},
    {"__gnu_cxx::", LIBRARY_CXX},
    {"rmm::", "RMM"},
    {"Kokkos::", "Kokkos"},
    {"at::", "PyTorch"},
    {"c10::", "PyTorch"},
    {"pybind11::", "pybind11"},
    {0},
};

/* A part of a path, for inlined functions that have lost their namespace, and for Python's own. */
static const struct rule folders[] = {
    {"/include/thrust/", "Thrust"},   {"/include/cub/", "Thrust"},
    {"/include/cccl/", "Thrust"},     {"/include/c++/", LIBRARY_CXX},
    {"/lib/python3", LIBRARY_PYTHON}, {"/lib64/python3", LIBRARY_PYTHON},
    {"<frozen ", LIBRARY_PYTHON},     {0},
};

/* How a path in site-packages starts. Any other package goes by its own name. */
static const struct rule packages[] = {
    {"torch/", "PyTorch"}, {"cupy", "CuPy"},        {"jax", "JAX"},
    {"numba", "Numba"},    {"cuda/", LIBRARY_CUDA}, {0},
};

static const char *by_start(const struct rule *rule, const char *text)
{
    while (rule->text && (!text || strncmp(text, rule->text, strlen(rule->text)) != 0))
        rule++;
    return rule->library;
}

static const char *by_part(const struct rule *rule, const char *text)
{
    while (rule->text && (!text || !strstr(text, rule->text)))
        rule++;
    return rule->library;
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
        return by_part(folders, path);
    /* An extension that has debug information is likely the one that the user is working on. */
    bool is_own = location->file && !frame_is_python(location->frame);
    return by_start(packages, package) ?: is_own ? NULL : package;
}

static const char *find(const struct source_location *location, const char *name)
{
    const char *path = location->frame->module ? location->frame->module->path : "";
    if (frame_is_python(location->frame))
        return by_path(location, path);
    return by_start(modules, basename(path)) ?: by_path(location, path) ?: by_start(namespaces, name) ?: by_part(folders, location->file);
}

struct text library_of(const struct source_location *location, const char *name)
{
    const char *library = find(location, name) ?: "";
    struct text text;
    snprintf(text.chars, sizeof text.chars, "%.*s", (int)strcspn(library, "./"), library);
    return text;
}
