/* cuGetProcAddress, through which the CUDA runtime finds every other function. */
#include "interpose/hooks/lookup.h"
#include "interpose/state/state.h"

#include <dlfcn.h>
#include <string.h>

/* Before this version the memory calls took 32-bit addresses, which cannot be ours. */
enum { FIRST_64_BIT_VERSION = 3020 };

/* Nsight Compute stands in for the driver's library, but its resolver gives the real addresses. */
static const struct call *hook_by_symbol(const void *address)
{
    Dl_info info;
    bool is_exported = dladdr(address, &info) && info.dli_sname && info.dli_saddr == address;
    return is_exported ? hook_named(info.dli_sname) : NULL;
}

/* A name has a symbol for each of its ABIs; the address says which one the driver chose. */
static void substitute(const char *name, void **function, int version, const void *caller)
{
    size_t length = strlen(name);
    bool is_hooked = false;
    bool essential = false;
    for (const struct call *call = calls; call->name; call++) {
        if (!call->hook || strncmp(call->name, name, length) != 0)
            continue;
        if (hook_stands_for(call, *function)) {
            *function = hook_for_caller(call, *function, caller);
            return;
        }
        if (call->name[length] == '\0' || call->name[length] == '_') {
            is_hooked = true;
            essential |= call->essential;
        }
    }
    const struct call *call = is_hooked ? hook_by_symbol(*function) : NULL;
    if (call && hook_is_in_driver(call))
        *function = hook_for_caller(call, *function, caller);
    else if (essential && version >= FIRST_64_BIT_VERSION)
        state_stop_pooling("the program uses an unknown version of ", name);
}

EXPORT CUresult cuGetProcAddress(const char *name, void **function, int version, cuuint64_t flags)
{
    driver_bind();
    CUresult result = driver.cuGetProcAddress(name, function, version, flags);
    if (result == CUDA_SUCCESS && *function)
        substitute(name, function, version, __builtin_return_address(0));
    return result;
}

EXPORT CUresult cuGetProcAddress_v2(const char *name, void **function, int version,
                                    cuuint64_t flags, CUdriverProcAddressQueryResult *status)
{
    driver_bind();
    CUresult result = driver.cuGetProcAddress_v2(name, function, version, flags, status);
    if (result == CUDA_SUCCESS && *function)
        substitute(name, function, version, __builtin_return_address(0));
    return result;
}
