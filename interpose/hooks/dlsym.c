/* The exported dlsym. Like loader.c, it must work before any library is initialised. */
#include "interpose/hooks/bind.h"
#include "interpose/hooks/lookup.h"
#include "interpose/hooks/timed.h"
#include "interpose/loader/loader.h"
#include "interpose/loader/scope.h"

#include <dlfcn.h>

/* Tells the entry point in dlsym_entry.S which function to jump to. */
dlsym_function *dlsym_route(void *handle, const char *name, const void *caller);

/* What RTLD_DEFAULT would give `caller` if gpupool exported nothing. */
static void *in_scope_of(const void *caller, const char *name)
{
    void *address = dlsym_after_gpupool(name) ?: scope_find_for_caller(caller, name);
    if (address)
        dlerror(); /* the global scope's failure is not the program's error */
    return address;
}

static void *behind_the_hook(void *handle, const char *name, const void *caller)
{
    if (handle == RTLD_DEFAULT)
        return in_scope_of(caller, name);
    /* Another library's dlsym may have ignored the handle. */
    void *address = dlsym_libc()(handle, name);
    return address == hook_named(name)->function ? dlsym_after_gpupool(name) : address;
}

/* The program's own lookup comes last, so that dlerror() speaks of it. */
static void *look_up_hooked_name(void *handle, const char *name)
{
    const void *caller = __builtin_return_address(0);
    const struct hook *hook = hook_named(name);
    bool have_driver = bind_if_loaded();
    void *address = dlsym_next()(handle, name);

    /* A program that probes for CUDA must not find it in our exports alone. */
    if (address == hook->function) {
        void *behind = behind_the_hook(handle, name, caller);
        if (!behind || !have_driver || !hook_is_in_driver(hook) || address_is_variable(behind))
            return behind;
    }
    return have_driver && hook_stands_for(hook, address) ? hook_for_lookup(hook, address, caller)
                                                         : address;
}

/*
 * Only the C library can search from the caller's place, and its answer cannot be seen from here.
 */
static bool next_is_the_driver(const char *name, const void *caller)
{
    /* Binding can find another library, so the question is asked again. */
    if (!hooks_are_alone() || !bind_if_loaded() || !hooks_are_alone() ||
        !hook_is_in_driver(hook_named(name)))
        return false;
    void *first = in_scope_of(caller, name);
    if (addresses_share_a_module(first, caller))
        first = in_scope_of(caller, "cuGetErrorName");
    return address_is_in_driver(first) && !address_is_in_driver(caller);
}

static void *give_the_hook(void *handle, const char *name)
{
    (void)handle;
    const struct hook *hook = hook_named(name);
    dlerror();
    return hook_for_lookup(hook, hook->function, __builtin_return_address(0));
}

static void *look_up_init(void *handle, const char *name)
{
    return timed_init_for(dlsym_next()(handle, name));
}

dlsym_function *dlsym_route(void *handle, const char *name, const void *caller)
{
    if (name[0] != 'c' || name[1] != 'u')
        return dlsym_next();
    if (!hook_named(name))
        return handle != RTLD_DEFAULT && handle != RTLD_NEXT && timed_stands_in_for(name)
                   ? look_up_init
                   : dlsym_next();
    if (handle != RTLD_NEXT)
        return look_up_hooked_name;
    return next_is_the_driver(name, caller) ? give_the_hook : dlsym_next();
}
