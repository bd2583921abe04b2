#include "interpose/hooks/lookup.h"

#include "interpose/hooks/retry.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#define HOOKED(name) {#name, offsetof(struct driver, name), (void *)(name), true},
#define RETRIED(name) {#name, offsetof(struct driver, untyped_##name), (void *)retry_##name, false},
#define PLAIN(name) {#name, offsetof(struct driver, name), NULL, false},
const struct call calls[] = {HOOKED_CALLS(HOOKED) RETRIED_CALLS(RETRIED) PLAIN_CALLS(PLAIN){0}};

void call_store(const struct call *call, struct driver *table, void *address)
{
    memcpy((char *)table + call->slot, &address, sizeof address);
}

static void *call_load(const struct call *call, const struct driver *table)
{
    void *address = NULL;
    memcpy(&address, (const char *)table + call->slot, sizeof address);
    return address;
}

const struct call *hook_named(const char *name)
{
    for (const struct call *call = calls; call->name; call++)
        if (call->hook && strcmp(call->name, name) == 0)
            return call;
    return NULL;
}

bool hook_is_in_driver(const struct call *call)
{
    return call_load(call, &driver_exports) != NULL;
}

bool hook_stands_for(const struct call *call, const void *address)
{
    return address && (address == call_load(call, &driver_exports) ||
                       address == call_load(call, &driver) || address == call->hook);
}

static bool same_library(const void *first, const void *second)
{
    Dl_info a;
    Dl_info b;
    return dladdr(first, &a) && dladdr(second, &b) && a.dli_fbase == b.dli_fbase;
}

/*
 * UCX's memory library rewrites the machine code at the addresses that it looks up, and knows only
 * the driver's. Its "reloc" mode redirects the program's calls instead, and so must call the hooks.
 */
static bool patches_the_driver(const void *caller)
{
    Dl_info info;
    if (!dladdr(caller, &info) || !info.dli_fname ||
        strncmp(basename(info.dli_fname), "libucm", strlen("libucm")) != 0)
        return false;
    return !strcasestr(getenv("UCX_MEM_CUDA_HOOK_MODE") ?: "", "reloc");
}

void *hook_for_lookup(const struct call *call, void *address, const void *caller)
{
    return patches_the_driver(caller) ? call_load(call, &driver_exports)
                                      : hook_for_caller(call, address, caller);
}

void *hook_for_caller(const struct call *call, void *address, const void *caller)
{
    const void *next = call_load(call, &driver);
    if (next != call_load(call, &driver_exports) && same_library(next, caller))
        return address;
    return call->hook;
}
