/* Has the name of UCX's memory library, and says whose code it would be given to patch. */
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

__attribute__((constructor)) static void look_up(void)
{
    Dl_info info;
    if (dlopen("libcuda.so.1", RTLD_NOW | RTLD_GLOBAL) &&
        dladdr(dlsym(RTLD_DEFAULT, "cuMemAlloc_v2"), &info))
        fprintf(stderr, "would patch %s\n", basename(info.dli_fname));
}
