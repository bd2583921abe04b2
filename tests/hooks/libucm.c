/*
 * Has the name of UCX's memory library, and says whose code it would be given to patch. Like that
 * library, it hooks shmat() and shmdt(), and the hooks are unfit for use after its destructor.
 */
#include <dlfcn.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/shm.h>

static bool is_destroyed;

__attribute__((constructor)) static void look_up(void)
{
    Dl_info info;
    if (dlopen("libcuda.so.1", RTLD_NOW | RTLD_GLOBAL) &&
        dladdr(dlsym(RTLD_DEFAULT, "cuMemAlloc_v2"), &info))
        fprintf(stderr, "would patch %s\n", basename(info.dli_fname));
}

__attribute__((destructor)) static void destroy(void)
{
    is_destroyed = true;
}

static void *enter_hook(const char *name)
{
    if (is_destroyed)
        fprintf(stderr, "%s after the destructor\n", name);
    return dlsym(RTLD_NEXT, name);
}

void *shmat(int shmid, const void *shmaddr, int shmflg)
{
    __typeof__(shmat) *next = enter_hook(__func__);
    return next(shmid, shmaddr, shmflg);
}

int shmdt(const void *shmaddr)
{
    __typeof__(shmdt) *next = enter_hook(__func__);
    return next(shmaddr);
}
