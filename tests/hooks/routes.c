/* routes ROUTE: reaches the driver one way, and allocates and frees the same size ten times. */
#include "tests/support/check.h"
#include "tests/support/functions.h"

#include <dlfcn.h>
#include <stdbool.h>
#include <string.h>

static const char *route;
static void *library;

static bool route_is(const char *name)
{
    return strcmp(route, name) == 0;
}

static void *resolve(const char *name, int version)
{
    void *function = NULL;
    if (route_is("old-resolver")) {
        __typeof__(cuGetProcAddress) *resolver = dlsym(library, "cuGetProcAddress");
        OK(resolver("cuGetProcAddress", (void **)&resolver, 11030, 0));
        OK(resolver(name, &function, version, 0));
    } else {
        __typeof__(cuGetProcAddress_v2) *resolver = dlsym(library, "cuGetProcAddress_v2");
        OK(resolver("cuGetProcAddress", (void **)&resolver, 12000, 0, NULL));
        OK(resolver(name, &function, version,
                    route_is("per-thread") ? CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM : 0,
                    NULL));
    }
    return function;
}

static void *find(const char *name, const char *symbol)
{
    if (route_is("default"))
        return dlsym(RTLD_DEFAULT, symbol);
    return route_is("dlsym") || route_is("reopen") ? dlsym(library, symbol) : resolve(name, 12000);
}

#define FIND(name, symbol) ((__typeof__(symbol) *)find(#name, #symbol))

static void allocate_and_free(int times)
{
    library = dlopen("libcuda.so.1", RTLD_NOW | (route_is("default") ? RTLD_GLOBAL : 0));
    CHECK(library);
    CHECK(resolve("cuStreamBeginCapture", 12000)); /* the runtime asks for everything up front */
    CUcontext context = NULL;
    OK(FIND(cuInit, cuInit)(0));
    OK(FIND(cuDevicePrimaryCtxRetain, cuDevicePrimaryCtxRetain)(&context, 0));
    OK(FIND(cuCtxSetCurrent, cuCtxSetCurrent)(context));
    for (int i = 0; i < times; i++) {
        CUdeviceptr block = 0;
        OK(FIND(cuMemAlloc, cuMemAlloc_v2)(&block, 1000));
        OK(FIND(cuMemFree, cuMemFree_v2)(block));
    }
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    route = argv[1];
    allocate_and_free(5);
    if (route_is("reopen")) {
        OK(FIND(cuDevicePrimaryCtxRelease, cuDevicePrimaryCtxRelease_v2)(0));
        OK(dlclose(library));
    }
    allocate_and_free(5);

    /* The 32-bit call shares its name, and must not get the 64-bit hook. */
    CHECK(resolve("cuMemAlloc", 2000) != resolve("cuMemAlloc", 3020));
    CHECK(!dlsym(library, "cuNoSuchFunction") && strstr(dlerror(), "cuNoSuchFunction"));
    CHECK(dlsym(library, "cuMemFree_v2") && !dlerror());
    return 0;
}
