/* Events, as far as they record a whole context. */
#include "tests/sim/sim.h"

#include <stdio.h>
#include <stdlib.h>
#include <utlist.h>

struct CUevent_st {
    CUcontext context;
    unsigned long long context_id;
    unsigned flags;
    bool destroyed;
    uint64_t ticket;
    CUevent next;
};

static CUevent events; /* never freed, so that a stale handle can be caught */

static CUevent checked(CUevent event)
{
    if (event->destroyed || !event->context->alive || event->context->id != event->context_id) {
        fprintf(stderr, "simulated driver: use of a destroyed event\n");
        abort();
    }
    return event;
}

EXPORT CUresult cuEventCreate(CUevent *event, unsigned flags)
{
    ENTER(NEEDS_CONTEXT);
    CUevent made = malloc(sizeof *made);
    *made = (struct CUevent_st){
        .context = sim_current(), .context_id = sim_current()->id, .flags = flags};
    LL_PREPEND(events, made);
    *event = made;
    return CUDA_SUCCESS;
}

EXPORT CUresult cuEventDestroy_v2(CUevent event)
{
    ENTER(NEEDS_INIT);
    checked(event)->destroyed = true;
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

/* A plain event spins even if its context sleeps. Elsewhere that is left out, to spare the CPUs. */
static void pass_time(CUevent event)
{
    if ((event->flags & CU_EVENT_BLOCKING_SYNC) ||
        !(event->context->flags & CU_CTX_SCHED_BLOCKING_SYNC)) {
        sim_wait();
    } else {
        sim_unlock();
        sim_lock();
    }
}

EXPORT CUresult cuEventSynchronize(CUevent event)
{
    ENTER(NEEDS_CONTEXT);
    CUresult result = sim_check_unsafe_call();
    uint64_t ticket = checked(event)->ticket;
    while (result == CUDA_SUCCESS && !sim_has_finished(event->context, ticket))
        pass_time(event);
    return result ?: event->context->fault;
}
