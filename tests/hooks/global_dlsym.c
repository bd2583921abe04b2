/*
 * Does what HAMi-core does: its dlsym answers for the driver from the global scope, whatever the
 * handle, and its old resolver answers for itself with a function that has no symbol.
 */
#include "tests/support/functions.h"

#include <dlfcn.h>
#include <string.h>

typedef void *dlsym_function(void *handle, const char *name);

static dlsym_function *real_dlsym(void)
{
    void *found = dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.2.5");
    return found ?: dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.17");
}

void *dlsym(void *handle, const char *name)
{
    dlsym_function *real = real_dlsym();
    void *found = handle != RTLD_NEXT && strncmp(name, "cu", 2) == 0 ? real(RTLD_DEFAULT, name) : 0;
    return found ?: real(handle, name);
}

static CUresult resolve(const char *name, void **function, int version, cuuint64_t flags)
{
    __typeof__(cuGetProcAddress) *next = real_dlsym()(RTLD_NEXT, "cuGetProcAddress");
    CUresult result = next(name, function, version, flags);
    if (strcmp(name, "cuGetProcAddress") == 0)
        *function = resolve;
    return result;
}

CUresult cuGetProcAddress(const char *name, void **function, int version, cuuint64_t flags)
{
    return resolve(name, function, version, flags);
}
