#include "interpose/driver/driver.h"

#define TYPED(name) .name = (void *)driver_lacks_the_call,
#define UNTYPED(name) .untyped_##name = (void *)driver_lacks_the_call,
union driver driver = {ALL_CALLS(TYPED, UNTYPED)};
union driver driver_exports;
atomic_bool driver_is_bound;

#define NAME(name) #name,
const char *const driver_names[CALL_COUNT] = {ALL_CALLS(NAME, NAME)};

CUresult driver_lacks_the_call(void)
{
    return CUDA_ERROR_SHARED_OBJECT_SYMBOL_NOT_FOUND;
}
