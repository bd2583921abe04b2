/* Events, as far as they record a whole context. */
#include "tests/sim/sim.h"

#include <stdio.h>
#include <stdlib.h>
#include <utlist.h>

struct CUevent_st {
    CUcontext context;
    unsigned long long context_id;
    uint64_t ticket;
    CUevent next;
};

static CUevent events; /* never freed, so that a stale handle can be caught */

static CUevent checked(CUevent event)
{
    if (!event->context->alive || event->context->id != event->context_id) {
        fprintf(stderr, "simulated driver: use of a destroyed context's event\n");
        abort();
    }
    return event;
}

EXPORT CUresult cuEventCreate(CUevent *event, unsigned flags)
{
    ENTER(NEEDS_CONTEXT);
    (void)flags;
    CUevent made = malloc(sizeof *made);
    *made = (struct CUevent_st){.context = sim_current(), .context_id = sim_current()->id};
    LL_PREPEND(events, made);
    *event = made;
    return CUDA_SUCCESS;
}

EXPORT CUresult cuCtxRecordEvent(CUcontext context, CUevent event)
{
    ENTER(NEEDS_CONTEXT);
    if (checked(event)->context != context)
        return CUDA_ERROR_INVALID_HANDLE;
    CUresult result = sim_invalidate_captures(context);
    if (result == CUDA_SUCCESS)
        event->ticket = sim_last_ticket();
    return result;
}

EXPORT CUresult cuEventQuery(CUevent event)
{
    ENTER(NEEDS_CONTEXT);
    bool finished = sim_has_finished(checked(event)->context, event->ticket);
    return sim_check_unsafe_call() ?: finished ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY;
}

EXPORT CUresult cuEventSynchronize(CUevent event)
{
    ENTER(NEEDS_CONTEXT);
    CUresult result = sim_check_unsafe_call();
    uint64_t ticket = checked(event)->ticket;
    while (result == CUDA_SUCCESS && !sim_has_finished(event->context, ticket))
        sim_wait();
    return result ?: event->context->fault;
}
