#include "interpose/hooks/lookup.h"

#include "base/prefix.h"
#include "interpose/hooks/retry.h"
#include "interpose/hooks/timed.h"
#include "interpose/loader/loader.h"
#include "interpose/loader/scope.h"
#include "interpose/state/state.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

/* Before this version the memory calls took 32-bit addresses, which cannot be ours. */
enum { FIRST_64_BIT_VERSION = 3020 };
enum { FIRST_V2_RESOLVER = 12000 };

/* In the order of the driver's tables. */
#define ESSENTIAL(name) {.function = (void *)(name), .essential = true},
#define OPTIONAL(name) {.function = (void *)(name)},
#define RETRIED(name) OPTIONAL(retry_##name)
static const struct hook hooks[] = {ESSENTIAL_CALLS(ESSENTIAL) COPY_CALLS(OPTIONAL)
                                        TIMED_CALLS(OPTIONAL) RETRIED_CALLS(RETRIED){0}};

static void *address_in(const union driver *table, const struct hook *hook)
{
    return table->addresses[hook - hooks];
}

const struct hook *hook_named(const char *name)
{
    for (const struct hook *hook = hooks; hook->function; hook++)
        if (strcmp(driver_names[hook - hooks], name) == 0)
            return hook;
    return NULL;
}

bool hook_is_in_driver(const struct hook *hook)
{
    return address_in(&driver_exports, hook) != NULL;
}

bool hook_stands_for(const struct hook *hook, const void *address)
{
    return address && (address == address_in(&driver_exports, hook) ||
                       address == address_in(&driver, hook) || address == hook->function);
}

static bool is_hooked_in_front(const char *name, const void *own)
{
    void *first = dlsym_libc()(RTLD_DEFAULT, name);
    return first != own && address_is_function(first);
}

static bool is_hooked_behind(const char *name)
{
    void *next = dlsym_after_gpupool(name);
    return next && !address_is_in_driver(next) && !address_is_variable(next);
}

static bool find_other_interposer(void)
{
    for (const struct hook *hook = hooks; hook->function; hook++) {
        const char *name = driver_names[hook - hooks];
        if (is_hooked_in_front(name, hook->function) || is_hooked_behind(name))
            return true;
    }
    return is_hooked_in_front("dlsym", dlsym_hook) || dlsym_next() != dlsym_libc();
}

static bool forwards_to_another_library(void)
{
    for (const struct hook *hook = hooks; hook->function; hook++)
        if (hook_is_in_driver(hook) &&
            address_in(&driver, hook) != address_in(&driver_exports, hook))
            return true;
    return false;
}

/* The search takes hundreds of lookups. A library that is loaded after it shows in the tables. */
bool hooks_are_alone(void)
{
    static _Atomic enum { UNKNOWN, ALONE, NOT_ALONE } found;
    if (found == UNKNOWN)
        found = find_other_interposer() ? NOT_ALONE : ALONE;
    return found == ALONE && !(driver_is_bound && forwards_to_another_library());
}

/*
 * UCX's memory library rewrites the machine code at the addresses that it looks up, and knows only
 * the driver's. Its "reloc" mode redirects the program's calls instead, and so must call the hooks.
 */
static bool patches_the_driver(const void *caller)
{
    Dl_info info;
    if (!dladdr(caller, &info) || !info.dli_fname ||
        !starts_with(basename(info.dli_fname), "libucm"))
        return false;
    return !strcasestr(getenv("UCX_MEM_CUDA_HOOK_MODE") ?: "", "reloc");
}

/* The hook, unless `caller` is the library that the hook forwards to: that would never end. */
static void *hook_for_caller(const struct hook *hook, void *address, const void *caller)
{
    const void *next = address_in(&driver, hook);
    if (next != address_in(&driver_exports, hook) && addresses_share_a_module(next, caller))
        return address == hook->function ? address_in(&driver_exports, hook) : address;
    return hook->function;
}

void *hook_for_lookup(const struct hook *hook, void *address, const void *caller)
{
    return patches_the_driver(caller) ? address_in(&driver_exports, hook)
                                      : hook_for_caller(hook, address, caller);
}

/* Nsight Compute stands in for the driver's library, but its resolver gives the real addresses. */
static const struct hook *hook_by_symbol(const void *address)
{
    Dl_info info;
    bool is_exported = dladdr(address, &info) && info.dli_sname && info.dli_saddr == address;
    return is_exported ? hook_named(info.dli_sname) : NULL;
}

/* A name has a symbol for each of its ABIs; the address says which one the driver chose. */
static void *substitute(const char *name, void *address, int version, const void *caller)
{
    size_t length = strlen(name);
    bool is_hooked = false;
    bool essential = false;
    for (const struct hook *hook = hooks; hook->function; hook++) {
        const char *symbol = driver_names[hook - hooks];
        if (strncmp(symbol, name, length) != 0)
            continue;
        if (hook_stands_for(hook, address))
            return hook_for_caller(hook, address, caller);
        if (symbol[length] == '\0' || symbol[length] == '_') {
            is_hooked = true;
            essential |= hook->essential;
        }
    }
    const struct hook *hook = is_hooked ? hook_by_symbol(address) : NULL;
    /* HAMi-core answers for the resolver with a private one, which does what its own does. */
    if (!hook && strcmp(name, "cuGetProcAddress") == 0 && version < FIRST_V2_RESOLVER)
        hook = hook_named(name);
    if (hook && hook_is_in_driver(hook))
        return hook_for_caller(hook, address, caller);
    if (essential && version >= FIRST_64_BIT_VERSION)
        state_stop_pooling("the program uses an unknown version of ", name);
    return address;
}

static CUresult resolved(CUresult result, const char *name, void **function, int version,
                         const void *caller)
{
    if (result == CUDA_SUCCESS && *function)
        *function = timed_stands_in_for(name) ? timed_init_for(*function)
                                              : substitute(name, *function, version, caller);
    return result;
}

/* The CUDA runtime finds every other function through the two forms of the resolver. */
HOOK(cuGetProcAddress, (const char *name, void **function, int version, cuuint64_t flags),
     resolved(driver.cuGetProcAddress(name, function, version, flags), name, function, version,
              __builtin_return_address(0)))
HOOK(cuGetProcAddress_v2,
     (const char *name, void **function, int version, cuuint64_t flags,
      CUdriverProcAddressQueryResult *status),
     resolved(driver.cuGetProcAddress_v2(name, function, version, flags, status), name, function,
              version, __builtin_return_address(0)))
