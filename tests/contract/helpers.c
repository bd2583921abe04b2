#include "include/gpupool.h"
#include "tests/contract/contract.h"

#include <dlfcn.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

const struct shape shapes[SHAPE_COUNT] = {
    {.kind = ON_DEVICE, .size = 1000},
    {.kind = ON_DEVICE, .size = 3 * MIB + 1},
    {.kind = ON_HOST, .size = 1000},
    {.kind = ON_HOST, .size = 3 * MIB + 1},
};

void warm_up(void)
{
    FOR_EACH_SHAPE (shape)
        OK(try_free(shape->kind, allocate(shape->kind, shape->size)));
}

CUdeviceptr allocate_recycled(const struct shape *shape)
{
    OK(try_free(shape->kind, allocate(shape->kind, shape->size / 2 * 3)));
    return allocate(shape->kind, shape->size);
}

CUarray create_array(size_t size)
{
    const size_t width = 4096;
    CUarray array = NULL;
    OK(cu.ArrayCreate(&array, &(CUDA_ARRAY_DESCRIPTOR){.Width = width,
                                                       .Height = size / width / sizeof(float),
                                                       .Format = CU_AD_FORMAT_FLOAT,
                                                       .NumChannels = 1}));
    return array;
}

CUdeviceptr allocate_managed(size_t size)
{
    CUdeviceptr block = 0;
    OK(cu.MemAllocManaged(&block, size, CU_MEM_ATTACH_GLOBAL));
    return block;
}

void cycle_in_stream(size_t size, CUstream stream)
{
    CUdeviceptr block = 0;
    OK(cu.MemAllocAsync(&block, size, stream));
    OK(cu.MemFreeAsync(block, stream));
    OK(cu.StreamSynchronize(stream));
}

uint64_t pool_attribute(CUmemPool_attribute attribute)
{
    CUmemoryPool pool = NULL;
    uint64_t value = 1;
    OK(cu.DeviceGetDefaultMemPool(&pool, 0));
    OK(cu.MemPoolGetAttribute(pool, attribute, &value));
    return value;
}

void *driver_symbol(const char *name)
{
    return dlsym(dlopen("libcuda.so.1", RTLD_NOW), name);
}

size_t calls_of(const char *name)
{
    size_t (*count)(const char *) = driver_symbol("sim_calls_of");
    if (!count)
        check_skip("only the simulated driver counts its calls");
    return count(name);
}

size_t available(void)
{
    size_t bytes = 0;
    size_t total = 0;
    OK(cu.MemGetInfo(&bytes, &total));
    return bytes;
}

void fill_the_card(void)
{
    CUdeviceptr ballast = 0;
    for (size_t step = available(); step > 0;)
        if (cu.MemAlloc(&ballast, step) != CUDA_SUCCESS)
            step /= 2;
}

bool is_known(CUdeviceptr address)
{
    unsigned type = 0;
    return cu.PointerGetAttribute(&type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, address) == CUDA_SUCCESS;
}

CUcontext owner_of(CUdeviceptr address)
{
    CUcontext context = NULL;
    OK(cu.PointerGetAttribute(&context, CU_POINTER_ATTRIBUTE_CONTEXT, address));
    return context;
}

CUstream blocking_stream(void)
{
    CUstream stream = NULL;
    OK(cu.StreamCreate(&stream, CU_STREAM_DEFAULT));
    return stream;
}

CUcontext create_context(CUdevice device)
{
    CUcontext context = NULL;
    OK(cu.CtxCreate(&context, 0, device));
    return context;
}

CUgreenCtx use_green_context(void)
{
    CUdevResource resource;
    CUdevResourceDesc description = NULL;
    CUgreenCtx green = NULL;
    CUcontext context = NULL;
    OK(cu.DeviceGetDevResource(0, &resource, CU_DEV_RESOURCE_TYPE_SM));
    OK(cu.DevResourceGenerateDesc(&description, &resource, 1));
    OK(cu.GreenCtxCreate(&green, description, 0, CU_GREEN_CTX_DEFAULT_STREAM));
    OK(cu.CtxFromGreenCtx(&context, green));
    OK(cu.CtxSetCurrent(context));
    return green;
}

void *free_device_block(void *block)
{
    OK(cu.MemFree((uintptr_t)block));
    return NULL;
}

static void *free_in_primary(void *data)
{
    const struct background_free *call = data;
    OK(cu.CtxSetCurrent(primary));
    OK(try_free(call->kind, call->block));
    return NULL;
}

/* The pool forgets a block as its free begins, and the driver only as it ends. */
void await_start_of_free(CUdeviceptr block)
{
    for (int i = 0; i < 30 && is_known(block); i++)
        usleep(1000);
    usleep(20000);
}

void free_in_background(struct background_free *call)
{
    call->thread = thread_start(free_in_primary, call);
    await_start_of_free(call->block);
}

int status_of_child(void (*body)(void))
{
    if (getenv("TEST_IS_CHILD")) {
        body();
        exit(0);
    }
    pid_t child = 0;
    int status = 0;
    OK(setenv("TEST_IS_CHILD", "1", 1));
    OK(posix_spawn(&child, "/proc/self/exe", NULL, NULL, arguments, environ));
    OK(unsetenv("TEST_IS_CHILD"));
    CHECK_EQUAL(waitpid(child, &status, 0), child);
    return status;
}

void use_settings(const char *settings)
{
    if (getenv("TEST_HAS_SETTINGS"))
        return;
    OK(setenv("TEST_HAS_SETTINGS", "1", 1));
    for (char *rest = strdupa(settings); rest;)
        OK(putenv(strsep(&rest, " ")));
    OK(execv("/proc/self/exe", arguments));
}

void trace_to_a_pipe(void)
{
    int ends[2];
    char setting[64];
    OK(pipe(ends));
    snprintf(setting, sizeof setting, "GPUPOOL_TRACE=/dev/fd/%d", ends[1]);
    use_settings(setting);
}

static struct gpupool_stats stats_of(enum kind kind)
{
    struct gpupool_stats stats;
    gpupool_get_stats(kind == ON_DEVICE ? 0 : GPUPOOL_PINNED, &stats);
    return stats;
}

size_t in_use(enum kind kind)
{
    return stats_of(kind).in_use_bytes;
}

size_t cached(enum kind kind)
{
    struct gpupool_stats stats = stats_of(kind);
    return stats.held_bytes - stats.in_use_bytes;
}

void fork_and_join(void)
{
    int status = 0;
    pid_t child = fork();
    if (child == 0)
        _exit(0);
    CHECK_EQUAL(waitpid(child, &status, 0), child);
    OK(status);
}

void skip_without_second_device(void)
{
    int count = 0;
    OK(cu.DeviceGetCount(&count));
    if (count < 2)
        check_skip("there is no second GPU");
}
