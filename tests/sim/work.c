/* Fills, callbacks, and the kernels of tests/support/kernels.c rewritten in C. */
#include "tests/sim/sim.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct CUfunc_st {
    const char *name;
    void (*run)(const struct job *);
    size_t memory; /* that a launch needs, for a stack or the heap */
    CUresult oom;  /* its error if there is too little */
};

static void run_fill(const struct job *job)
{
    int value = (int)job->arguments[1];
    size_t done = sim_fill_lazily(job->arguments[0], value, job->arguments[2]);
    memset(host_pointer(job->arguments[0] + done), value, job->arguments[2] - done);
}

static void run_callback(const struct job *job)
{
    sim_in_callback = true;
    ((CUhostFn)host_pointer(job->arguments[0]))(host_pointer(job->arguments[1]));
    sim_in_callback = false;
}

static void run_increment(const struct job *job)
{
    uint32_t *words = host_pointer(job->arguments[0]);
    for (uint64_t i = 0; i < job->arguments[1]; i++)
        words[i]++;
}

static void run_hold(const struct job *job)
{
    _Atomic uint32_t *signals = host_pointer(job->arguments[0]);
    for (uint64_t waited = 0; !signals[0] && waited < job->arguments[1]; waited++)
        usleep(1000);
    signals[1] = 1;
}

static void run_fault(const struct job *job)
{
    sim_lock();
    job->context->owner->fault = CUDA_ERROR_LAUNCH_FAILED;
    sim_unlock();
}

static struct CUfunc_st kernels[] = {
    {.name = "increment", .run = run_increment},
    {.name = "hold", .run = run_hold},
    {.name = "fault", .run = run_fault},
    {.name = "deep_stack",
     .run = run_increment,
     .memory = 64 * MIB,
     .oom = CUDA_ERROR_OUT_OF_MEMORY},
    {.name = "heap",
     .run = run_increment,
     .memory = 8 * MIB,
     .oom = CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES},
};

EXPORT CUresult cuMemsetD8Async(CUdeviceptr address, unsigned char value, size_t size,
                                CUstream stream)
{
    ENTER(NEEDS_CONTEXT);
    const struct allocation *allocation = sim_find(address);
    if (!allocation || address + size > allocation->address + allocation->size)
        return CUDA_ERROR_INVALID_VALUE;
    return sim_submit(stream, (struct job){.run = run_fill, .arguments = {address, value, size}});
}

EXPORT CUresult cuLaunchHostFunc(CUstream stream, CUhostFn function, void *data)
{
    ENTER(NEEDS_CONTEXT);
    return sim_submit(stream, (struct job){.run = run_callback,
                                           .arguments = {(uintptr_t)function, (uintptr_t)data}});
}

/* Of the PTX, only the size of an array called `ballast` is read. */
EXPORT CUresult cuModuleLoadData(CUmodule *module, const void *image)
{
    ENTER(NEEDS_CONTEXT);
    const char *array = strstr(image, "ballast[");
    size_t size = array ? strtoul(array + strlen("ballast["), NULL, 10) : 1;
    *module = (CUmodule)sim_allocate(INTERNAL, size, sim_current());
    return *module ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
}

EXPORT CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name)
{
    ENTER(NEEDS_CONTEXT);
    for (size_t i = 0; module && i < sizeof kernels / sizeof *kernels; i++) {
        *function = &kernels[i];
        if (strcmp(kernels[i].name, name) == 0)
            return CUDA_SUCCESS;
    }
    return CUDA_ERROR_NOT_FOUND;
}

/* Every argument is checked, as the test of forwarding one with eleven of them. */
EXPORT CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y,
                               unsigned grid_z, unsigned block_x, unsigned block_y,
                               unsigned block_z, unsigned shared_bytes, CUstream stream,
                               void **parameters, void **extra)
{
    ENTER(NEEDS_CONTEXT);
    if (!grid_x || !block_x || grid_y * grid_z * block_y * block_z != 1 || shared_bytes || extra)
        return CUDA_ERROR_INVALID_VALUE;
    if (function->memory && !sim_allocate(INTERNAL, function->memory, sim_current()))
        return function->oom;
    return sim_submit(stream, (struct job){.run = function->run,
                                           .arguments = {*(uint64_t *)parameters[0],
                                                         *(uint64_t *)parameters[1]}});
}
