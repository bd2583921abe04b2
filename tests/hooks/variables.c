/* A home-made CUDA loader, which keeps each function in a variable with the function's name. */
#include "tests/hooks/variables.h"
#include "tests/support/check.h"

#include <dlfcn.h>
#include <stddef.h>

void *cuMemAlloc_v2, *cuMemFree_v2, *cuLaunchKernel;
const char *cuMemFreeHost = "not loaded";

static void **const volatile table[] = {&cuMemAlloc_v2, &cuMemFree_v2};

/* Runs before any call of dlsym. */
__attribute__((constructor)) static void clear(void)
{
    CHECK(!cuMemAlloc_v2);
    cuLaunchKernel = NULL;
}

void variables_load(void)
{
    CHECK(dlsym(RTLD_DEFAULT, "cuMemFreeHost") == &cuMemFreeHost && !dlerror());
    void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_GLOBAL);
    *table[0] = dlsym(library, "cuMemAlloc_v2");
    *table[1] = dlsym(library, "cuMemFree_v2");
    cuLaunchKernel = dlsym(library, "cuLaunchKernel");
}
