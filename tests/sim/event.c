/* Events, which record a stream or a whole context. They keep no time. */
#include "tests/sim/sim.h"

#include <stdio.h>
#include <stdlib.h>
#include <utlist.h>

struct CUevent_st {
    CUcontext context;
    unsigned long long context_id;
    unsigned flags;
    bool destroyed;
    struct record {
        uint64_t ticket;
        CUstream stream; /* NULL for the whole context */
        bool is_captured;
    } record;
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
        event->record = (struct record){.ticket = sim_last_ticket()};
    return result;
}

EXPORT CUresult cuEventRecord(CUevent event, CUstream handle)
{
    ENTER(NEEDS_CONTEXT);
    CUstream stream = sim_stream(handle);
    sim_await_copiers(stream);
    if (checked(event)->context != stream->context)
        return CUDA_ERROR_INVALID_HANDLE;
    if (stream->capture == CU_STREAM_CAPTURE_STATUS_INVALIDATED)
        return CUDA_ERROR_STREAM_CAPTURE_INVALIDATED;
    CUresult result = sim_check_legacy_use(stream);
    if (result == CUDA_SUCCESS)
        event->record = (struct record){
            .ticket = sim_last_ticket(), .stream = stream, .is_captured = stream->capture};
    return result;
}

static bool has_happened(CUevent event, struct record record)
{
    return record.stream ? sim_has_reached(record.stream, record.ticket)
                         : sim_has_finished(event->context, record.ticket);
}

/* An event that was recorded in a capture stands for work that has not been launched. */
static CUresult check_question(CUevent event)
{
    if (!checked(event)->record.is_captured)
        return sim_check_unsafe_call();
    if (event->record.stream->capture)
        event->record.stream->capture = CU_STREAM_CAPTURE_STATUS_INVALIDATED;
    return CUDA_ERROR_CAPTURED_EVENT;
}

EXPORT CUresult cuEventQuery(CUevent event)
{
    ENTER(NEEDS_CONTEXT);
    return check_question(event)
               ?: has_happened(event, event->record) ? CUDA_SUCCESS
                                                     : CUDA_ERROR_NOT_READY;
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
    CUresult result = check_question(event);
    struct record record = event->record;
    while (result == CUDA_SUCCESS && !has_happened(event, record))
        pass_time(event);
    return result ?: event->context->fault;
}
