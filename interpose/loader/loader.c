/*
 * Sanitizer runtimes and malloc replacements call dlsym before they or we are initialised. So this
 * file takes no lock and calls nothing that they intercept.
 */
#include "interpose/loader/loader.h"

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
