/* Looking a function up. The CUDA runtime does so some hundreds of times as it starts. */
#include "bench/hooked/groups.h"
#include "bench/hooked/timing.h"

#include <dlfcn.h>

static void *library;

static void resolve(void)
{
    CHECK(gpu_resolve("cuLaunchKernel", 12000, CU_GET_PROC_ADDRESS_DEFAULT));
}

static void look_up_hooked(void)
{
    CHECK(dlsym(library, "cuLaunchKernel"));
}

static void look_up_other(void)
{
    CHECK(dlsym(RTLD_DEFAULT, "getpid"));
}

void time_lookups(void)
{
    library = dlopen("libcuda.so.1", RTLD_NOW);
    CHECK(library);
    time_row("cuGetProcAddress", resolve);
    time_row("dlsym of a hooked function", look_up_hooked);
    time_row("dlsym of another function", look_up_other);
}
