/* Work that completes later: a stream with jobs has a thread that runs them in order. */
#include "tests/sim/sim.h"

#include <stdio.h>
#include <stdlib.h>
#include <utlist.h>

CUstream sim_streams; /* never freed: a destroyed one may still have jobs */
static uint64_t last_ticket, last_id;

static CUstream new_stream(void)
{
    CUstream stream = calloc(1, sizeof *stream);
    stream->context = sim_current();
    stream->id = ++last_id;
    LL_PREPEND(sim_streams, stream);
    return stream;
}

/* The real driver would read freed memory. */
static CUstream checked(CUstream stream)
{
    if (stream->destroyed) {
        fprintf(stderr, "simulated driver: use of a destroyed stream\n");
        abort();
    }
    return stream;
}

CUstream sim_stream(CUstream handle)
{
    static _Thread_local CUstream per_thread;
    if (handle && handle != CU_STREAM_LEGACY && handle != CU_STREAM_PER_THREAD)
        return checked(handle);
    CUstream *slot = handle == CU_STREAM_PER_THREAD ? &per_thread : &sim_current()->default_stream;
    if (!*slot || (*slot)->context != sim_current() || (*slot)->destroyed)
        *slot = new_stream();
    return *slot;
}

static bool is_legacy(CUstream stream)
{
    return stream == stream->context->default_stream;
}

bool sim_is_ordered_with(CUstream stream, CUstream other)
{
    return stream->context == other->context && is_legacy(stream) != is_legacy(other) &&
           !((stream->flags | other->flags) & CU_STREAM_NON_BLOCKING);
}

static bool is_locked_by_another(CUstream stream)
{
    CUstream other = NULL;
    LL_FOREACH (sim_streams, other)
        if (other->copier && !pthread_equal(other->copier, pthread_self()) &&
            (other == stream || sim_is_ordered_with(stream, other)))
            return true;
    return false;
}

void sim_await_copiers(CUstream stream)
{
    while (is_locked_by_another(stream))
        sim_wait();
}

void sim_await_all_copiers(CUcontext context)
{
    CUstream stream = NULL;
    LL_FOREACH (sim_streams, stream)
        if (stream->copier && stream->context == context)
            sim_await_copiers(stream);
}

static bool has_job_up_to(CUstream stream, uint64_t ticket)
{
    return stream->jobs && stream->jobs->ticket <= ticket;
}

bool sim_has_reached(CUstream stream, uint64_t ticket)
{
    if (has_job_up_to(stream, ticket))
        return false;
    if (stream->flags & CU_STREAM_NON_BLOCKING)
        return true;
    CUstream other = NULL;
    LL_FOREACH (sim_streams, other)
        if (has_job_up_to(other, ticket) && sim_is_ordered_with(stream, other))
            return false;
    return true;
}

static void await_ticket(CUstream stream, uint64_t ticket)
{
    while (!sim_has_reached(stream, ticket))
        sim_wait();
}

CUresult sim_await_turn(CUstream stream)
{
    await_ticket(stream, last_ticket);
    return stream->context->owner->fault;
}

static void *work(void *argument)
{
    CUstream stream = argument;
    sim_lock();
    while (stream->jobs) {
        struct job *job = stream->jobs;
        await_ticket(stream, job->ticket - 1);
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
    /* A free that is waiting holds back other threads' launches. */
    while (sim_current() && sim_current()->owner->frees_in_progress > 0)
        sim_wait();
    CUstream stream = sim_stream(handle);
    sim_await_copiers(stream);
    if (stream->capture == CU_STREAM_CAPTURE_STATUS_INVALIDATED)
        return CUDA_ERROR_STREAM_CAPTURE_INVALIDATED;
    CUresult refusal = sim_check_legacy_use(stream);
    if (refusal)
        return refusal;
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

CUresult sim_drain_stream(CUstream stream)
{
    if (is_legacy(stream))
        return sim_check_legacy_use(stream) ?: sim_await_turn(stream);
    for (uint64_t ticket = last_ticket; has_job_up_to(stream, ticket);)
        sim_wait();
    return stream->context->owner->fault;
}

uint64_t sim_last_ticket(void)
{
    return last_ticket;
}

bool sim_has_finished(CUcontext context, uint64_t ticket)
{
    CUstream stream = NULL;
    LL_FOREACH (sim_streams, stream)
        if ((stream->context == context || stream->context->owner == context) &&
            has_job_up_to(stream, ticket))
            return false;
    return true;
}

CUresult sim_drain_context(CUcontext context)
{
    uint64_t ticket = last_ticket;
    while (!sim_has_finished(context, ticket))
        sim_wait();
    return context->fault;
}

EXPORT CUresult cuStreamCreateWithPriority(CUstream *stream, unsigned flags, int priority)
{
    ENTER(NEEDS_CONTEXT);
    if (!stream || flags > CU_STREAM_NON_BLOCKING)
        return CUDA_ERROR_INVALID_VALUE;
    *stream = new_stream();
    (*stream)->flags = flags;
    (*stream)->priority = priority;
    return CUDA_SUCCESS;
}

EXPORT CUresult cuStreamCreate(CUstream *stream, unsigned flags)
{
    return cuStreamCreateWithPriority(stream, flags, 0);
}

EXPORT CUresult cuStreamDestroy_v2(CUstream stream)
{
    ENTER(NEEDS_INIT);
    sim_abandon_capture(checked(stream));
    stream->destroyed = true;
    return CUDA_SUCCESS;
}

EXPORT CUresult cuStreamSynchronize(CUstream stream)
{
    ENTER(NEEDS_CONTEXT);
    CUresult result = sim_drain_stream(sim_stream(stream));
    sim_pool_synchronise(sim_current()->device, sim_stream(stream));
    return result;
}

EXPORT CUresult cuStreamQuery(CUstream stream)
{
    ENTER(NEEDS_HEALTHY_CONTEXT_IF_ANY);
    return sim_check_unsafe_call()
               ?: sim_stream(stream)->jobs ? CUDA_ERROR_NOT_READY
                                           : CUDA_SUCCESS;
}
