/* The exported dlsym. Like loader.c, it must work before any library is initialised. */
#include "interpose/hooks/bind.h"
#include "interpose/hooks/loader.h"
#include "interpose/hooks/lookup.h"

#include <dlfcn.h>

/* Tells the entry point in dlsym_entry.S which function to jump to. */
dlsym_function *dlsym_route(void *handle, const char *name);

/* The program's own lookup comes last, so that dlerror() speaks of it. */
static void *look_up_hooked_name(void *handle, const char *name)
{
    const struct hook *hook = hook_named(name);
    bool have_driver = bind_if_loaded();
    void *address = dlsym_next()(handle, name);

    /* A program that probes for CUDA must not find it in our exports alone. */
    if (address == hook->function && !(have_driver && hook_is_in_driver(hook)))
        return dlsym_after_gpupool(name);
    if (have_driver && hook_stands_for(hook, address))
        return hook_for_lookup(hook, address, __builtin_return_address(0));
    return address;
}

dlsym_function *dlsym_route(void *handle, const char *name)
{
    bool hooked = handle != RTLD_NEXT && name[0] == 'c' && name[1] == 'u' && hook_named(name);
    return hooked ? look_up_hooked_name : dlsym_next();
}
