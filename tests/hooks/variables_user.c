/*
 * Allocates and frees ten times through the variables of variables.c. It is built as a program and
 * as a library.
 */
#include "tests/hooks/variables.h"
#include "tests/support/check.h"

#include <dlfcn.h>
#include <stddef.h>
#include <string.h>

/* Two modules that define one variable share it. */
void *cuMemFree_v2;

int main(void)
{
    CHECK(!cuMemAlloc_v2 && strcmp(cuMemFreeHost, "not loaded") == 0);
    variables_load();
    CHECK(cuLaunchKernel);

    void *library = dlopen("libcuda.so.1", RTLD_NOW);
    int (*start)(unsigned) = dlsym(library, "cuInit");
    int (*retain)(void **, int) = dlsym(library, "cuDevicePrimaryCtxRetain");
    int (*use)(void *) = dlsym(library, "cuCtxSetCurrent");
    int (*allocate)(uint64_t *, size_t) = cuMemAlloc_v2;
    int (*release)(uint64_t) = cuMemFree_v2;
    void *context = NULL;
    OK(start(0) || retain(&context, 0) || use(context));
    for (int i = 0; i < 10; i++) {
        uint64_t block = 0;
        OK(allocate(&block, 1000) || release(block));
    }
    return 0;
}
