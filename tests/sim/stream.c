/* Work that completes later: a stream with jobs has a thread that runs them in order. */
#include "tests/sim/sim.h"

#include <stdlib.h>
#include <utlist.h>

CUstream sim_streams; /* never freed: a destroyed one may still have jobs */
static uint64_t last_ticket;

static CUstream new_stream(void)
{
    CUstream stream = calloc(1, sizeof *stream);
    stream->context = sim_current();
    LL_PREPEND(sim_streams, stream);
    return stream;
}

CUstream sim_stream(CUstream handle)
{
    static _Thread_local CUstream per_thread;
    if (handle && handle != CU_STREAM_LEGACY && handle != CU_STREAM_PER_THREAD)
        return handle;
    CUstream *slot = handle == CU_STREAM_PER_THREAD ? &per_thread : &sim_current()->default_stream;
    if (!*slot || (*slot)->context != sim_current())
        *slot = new_stream();
    return *slot;
}

static void *work(void *argument)
{
    CUstream stream = argument;
    sim_lock();
    while (stream->jobs) {
        struct job *job = stream->jobs;
        sim_unlock();
        job->run(job);
        sim_lock();
        stream->jobs = job->next;
        free(job);
        sim_wake();
    }
    sim_unlock();
    return NULL;
}

CUresult sim_submit(CUstream handle, struct job job)
{
    CUstream stream = sim_stream(handle);
    if (stream->capture == CU_STREAM_CAPTURE_STATUS_INVALIDATED)
        return CUDA_ERROR_STREAM_CAPTURE_INVALIDATED;
    struct job *copy = malloc(sizeof *copy);
    *copy = job;
    copy->context = stream->context;
    copy->ticket = ++last_ticket;

    struct job **queue = stream->capture ? &stream->captured : &stream->jobs;
    LL_APPEND(*queue, copy);
    if (stream->jobs == copy) {
        pthread_t thread = 0;
        if (pthread_create(&thread, NULL, work, stream) != 0)
            abort();
        pthread_detach(thread);
    }
    return CUDA_SUCCESS;
}

static void drain(CUstream stream, uint64_t ticket)
{
    while (stream->jobs && stream->jobs->ticket <= ticket)
        sim_wait();
}

CUresult sim_drain_stream(CUstream stream)
{
    drain(stream, last_ticket);
    return stream->context->owner->fault;
}

CUresult sim_drain_context(CUcontext context)
{
    uint64_t ticket = last_ticket;
    CUstream stream = NULL;
    LL_FOREACH (sim_streams, stream)
        if (stream->context == context || stream->context->owner == context)
            drain(stream, ticket);
    return context->fault;
}

EXPORT CUresult cuStreamCreate(CUstream *stream, unsigned flags)
{
    ENTER(NEEDS_CONTEXT);
    (void)flags;
    *stream = new_stream();
    return CUDA_SUCCESS;
}

EXPORT CUresult cuStreamDestroy_v2(CUstream stream)
{
    ENTER(NEEDS_INIT);
    sim_abandon_capture(stream);
    return CUDA_SUCCESS;
}

EXPORT CUresult cuStreamSynchronize(CUstream stream)
{
    ENTER(NEEDS_CONTEXT);
    return sim_drain_stream(sim_stream(stream));
}

EXPORT CUresult cuStreamGetCtx(CUstream stream, CUcontext *context)
{
    ENTER(NEEDS_CONTEXT);
    *context = sim_stream(stream)->context;
    return CUDA_SUCCESS;
}

EXPORT CUresult cuStreamGetGreenCtx(CUstream stream, CUgreenCtx *green)
{
    ENTER(NEEDS_CONTEXT);
    CUcontext context = sim_stream(stream)->context;
    *green = context->owner != context ? (CUgreenCtx)context : NULL;
    /* It counts as a use of the default stream, which a capture does not survive. */
    return stream ? CUDA_SUCCESS : sim_invalidate_captures(context->owner);
}
