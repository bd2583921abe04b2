#include "interpose/hooks/timed.h"

#include "interpose/hooks/bind.h"
#include "interpose/loader/scope.h"

#include <string.h>

static __typeof__(cuInit) *_Atomic drivers_init;

static CUresult timed_init(unsigned flags)
{
    return TIMED_AS(STARTING, drivers_init(flags));
}

bool timed_stands_in_for(const char *name)
{
    return call_timer_is_on && strcmp(name, "cuInit") == 0;
}

/* Another library's cuInit may look the driver's up, and would then call itself for ever. */
void *timed_init_for(void *address)
{
    if (!address || !address_is_in_driver(address))
        return address;
    drivers_init = address;
    return timed_init;
}

BARE_HOOK(cuCtxSynchronize, (void), TIMED_AS(SYNCHRONISING, driver.cuCtxSynchronize()))
BARE_HOOK(cuCtxSynchronize_v2, (CUcontext context),
          TIMED_AS(SYNCHRONISING, driver.cuCtxSynchronize_v2(context)))
BARE_HOOK(cuEventSynchronize, (CUevent event),
          TIMED_AS(SYNCHRONISING, driver.cuEventSynchronize(event)))
