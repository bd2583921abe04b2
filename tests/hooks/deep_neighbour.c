/* A library preloaded after gpupool that reaches the driver through an RTLD_DEEPBIND library. */
#include "tests/support/functions.h"

#include <dlfcn.h>
#include <stdlib.h>

CUresult cuMemFreeHost(void *pointer)
{
    void *helper = dlopen(getenv("HELPER"), RTLD_NOW | RTLD_DEEPBIND);
    CUresult (*consume)(const char *, void *) = dlsym(helper, "consume");
    return consume(getenv("HELPER_ROUTE"), pointer);
}
