/* A plug-in, linked with -lcuda, that frees its host's pinned blocks in each way that it can. */
#include "tests/support/check.h"
#include "tests/support/functions.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

CUresult consume(const char *route, void *block);

static __typeof__(cuMemFreeHost) *const volatile table[] = {cuMemFreeHost};

CUresult consume(const char *route, void *block)
{
    if (strcmp(route, "call") == 0)
        return cuMemFreeHost(block);
    if (strcmp(route, "table") == 0)
        return table[0](block);
    void *handle = strcmp(route, "next") == 0 ? RTLD_NEXT : RTLD_DEFAULT;
    if (strcmp(route, "handle") == 0)
        handle = dlopen("libcuda.so.1", RTLD_NOW);
    __typeof__(cuMemFreeHost) *found = dlsym(handle, "cuMemFreeHost");
    CHECK(found && !dlerror());
    return found(block);
}

/* cuMemFree is in no table, so RTLD_LAZY leaves it unbound until this call. */
__attribute__((constructor)) static void consume_early(void)
{
    const char *block = getenv("EARLY_BLOCK");
    if (block)
        OK(cuMemFree_v2(strtoull(block, NULL, 10)));
}
