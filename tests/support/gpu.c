#include "tests/support/gpu.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

struct functions cu;
static __typeof__(cuGetProcAddress_v2) *resolver;

void *gpu_resolve(const char *name, int version, cuuint64_t flags)
{
    void *function = NULL;
    OK(resolver(name, &function, version, flags, NULL));
    return function;
}

/* The C library's own dlsym gets round gpupool's. */
void *unhooked(const char *name)
{
    __typeof__(dlsym) *look_up = dlsym(dlopen("libdl.so.2", RTLD_NOW), "dlsym");
    CHECK(look_up);
    void *function = look_up(dlopen("libcuda.so.1", RTLD_NOW), name);
    CHECK(function);
    return function;
}

/* Later versions of cuCtxCreate take other arguments. */
static void *resolve_member(const char *name, cuuint64_t flags)
{
    return gpu_resolve(name, strcmp(name, "cuCtxCreate") == 0 ? 3020 : 12040, flags);
}

static struct functions resolve_all(cuuint64_t flags)
{
#define RESOLVE(name, symbol) .name = resolve_member("cu" #name, flags),
    return (struct functions){TEST_FUNCTIONS(RESOLVE)};
}

struct functions gpu_per_thread_functions(void)
{
    return resolve_all(CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM);
}

bool gpu_load(void)
{
    /* A library that forwards with RTLD_NEXT can only find a global driver. */
    int scope = getenv("TEST_GLOBAL_DRIVER") ? RTLD_GLOBAL : RTLD_LOCAL;
    void *library = dlopen("libcuda.so.1", RTLD_NOW | scope);
    resolver = library ? dlsym(library, "cuGetProcAddress_v2") : NULL;
    if (!resolver)
        return false;
    resolver = gpu_resolve("cuGetProcAddress", 12000, 0);
    cu = resolve_all(CU_GET_PROC_ADDRESS_DEFAULT);
    return cu.Init && cu.Init(0) == CUDA_SUCCESS;
}

CUcontext gpu_use(CUdevice device)
{
    CUcontext context = NULL;
    OK(cu.DevicePrimaryCtxRetain(&context, device));
    OK(cu.CtxSetCurrent(context));
    return context;
}

bool gpu_is_simulated(void)
{
    char name[256];
    OK(cu.DeviceGetName(name, sizeof name, 0));
    return strstr(name, "simulated") != NULL;
}

CUstream gpu_stream(void)
{
    CUstream stream = NULL;
    OK(cu.StreamCreate(&stream, CU_STREAM_NON_BLOCKING));
    return stream;
}

CUresult try_allocate(enum kind kind, CUdeviceptr *address, size_t size)
{
    if (kind == ON_DEVICE)
        return cu.MemAlloc(address, size);
    void *pointer = NULL;
    CUresult result = cu.MemHostAlloc(&pointer, size, 0);
    *address = (uintptr_t)pointer;
    return result;
}

CUresult try_free(enum kind kind, CUdeviceptr address)
{
    return kind == ON_DEVICE ? cu.MemFree(address) : cu.MemFreeHost(host_pointer(address));
}

CUdeviceptr allocate(enum kind kind, size_t size)
{
    CUdeviceptr address = 0;
    OK(try_allocate(kind, &address, size));
    return address;
}

void fill(CUdeviceptr address, unsigned char value, size_t size, CUstream stream)
{
    OK(cu.MemsetD8Async(address, value, size, stream));
    OK(cu.StreamSynchronize(stream));
}

bool holds_only(CUdeviceptr address, unsigned char value, size_t size, CUstream stream)
{
    unsigned char *copy = malloc(size);
    CHECK(copy);
    copy[0] = (unsigned char)~value;
    OK(cu.MemcpyAsync((uintptr_t)copy, address, size, stream));
    OK(cu.StreamSynchronize(stream));
    bool holds = copy[0] == value && memcmp(copy, copy + 1, size - 1) == 0;
    free(copy);
    return holds;
}

pthread_t thread_start(void *(*function)(void *), void *argument)
{
    pthread_t thread = 0;
    OK(pthread_create(&thread, NULL, function, argument));
    return thread;
}

void thread_join(pthread_t thread)
{
    OK(pthread_join(thread, NULL));
}
