#include "interpose/driver/driver.h"

#include <string.h>

#define TYPED(name) .name = (void *)driver_lacks_the_call,
#define UNTYPED(name) .untyped_##name = (void *)driver_lacks_the_call,
struct driver driver = {HOOKED_CALLS(TYPED) RETRIED_CALLS(UNTYPED) PLAIN_CALLS(TYPED)};
struct driver driver_exports;
atomic_bool driver_is_bound;

#define NAME(name) #name,
const char *const driver_names[] = {HOOKED_CALLS(NAME) RETRIED_CALLS(NAME) PLAIN_CALLS(NAME) NULL};

void *driver_get(const struct driver *table, size_t member)
{
    void *address = NULL;
    memcpy(&address, (const char *)table + member * sizeof address, sizeof address);
    return address;
}

void driver_set(struct driver *table, size_t member, void *address)
{
    memcpy((char *)table + member * sizeof address, &address, sizeof address);
}

CUresult driver_lacks_the_call(void)
{
    return CUDA_ERROR_SHARED_OBJECT_SYMBOL_NOT_FOUND;
}
