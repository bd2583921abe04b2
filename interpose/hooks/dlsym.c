/*
 * Sanitizer runtimes and malloc replacements call dlsym before they or we are initialised. So a
 * lookup that is not of a CUDA name takes no lock and calls nothing that they intercept.
 */
#include "interpose/hooks/dlsym.h"

#include "interpose/hooks/lookup.h"

#include <dlfcn.h>

#if defined(__x86_64__)
#define FIRST_GLIBC "GLIBC_2.2.5"
#elif defined(__aarch64__)
#define FIRST_GLIBC "GLIBC_2.17"
#endif

/* RTLD_NEXT goes by the return address, so a lookup on our own behalf must not be a tail call. */
static void *not_a_tail_call(void *result)
{
    __asm__ volatile("" : "+r"(result));
    return result;
}

dlsym_function *dlsym_libc(void)
{
    static dlsym_function *_Atomic found;
    if (!found)
        found = not_a_tail_call(dlvsym(RTLD_NEXT, "dlsym", FIRST_GLIBC));
    return found;
}

void *dlsym_after_gpupool(const char *name)
{
    return not_a_tail_call(dlsym_libc()(RTLD_NEXT, name));
}

dlsym_function *dlsym_next(void)
{
    static dlsym_function *_Atomic found;
    if (!found)
        found = dlsym_after_gpupool("dlsym");
    return found;
}

/* The program's own lookup comes last, so that dlerror() speaks of it. */
static void *look_up_hooked_name(void *handle, const char *name)
{
    const struct call *call = hook_named(name);
    bool have_driver = driver_bind_if_loaded();
    void *address = dlsym_next()(handle, name);

    /* A program that probes for CUDA must not find it in our exports alone. */
    if (address == call->hook && !(have_driver && hook_is_in_driver(call)))
        return dlsym_after_gpupool(name);
    if (have_driver && hook_stands_for(call, address))
        return hook_for_lookup(call, address, __builtin_return_address(0));
    return address;
}

dlsym_function *dlsym_route(void *handle, const char *name)
{
    bool hooked = handle != RTLD_NEXT && name[0] == 'c' && name[1] == 'u' && hook_named(name);
    return hooked ? look_up_hooked_name : dlsym_next();
}
