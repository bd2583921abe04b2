#include "interpose/contexts/streams.h"

#include "interpose/reclaim/oom.h"
#include "interpose/state/claim.h"
#include "interpose/state/lifetime.h"
#include "interpose/state/stream_table.h"

#include <utlist.h>

static void unlist(struct context *context, struct stream *stream)
{
    DL_DELETE(context->kept_streams, stream);
    context->kept_stream_count--;
    stream->destroyed = false;
}

/* A green context's streams are not kept, as it has no record of its own to take them along. */
MAY_DROP_LOCK static struct context *owner_for(const struct stream_kind *kind)
{
    struct context *context = lifetime_learn(kind->context);
    return context && context->id == kind->context && !state_bypasses_pool() ? context : NULL;
}

WITHOUT_LOCK static bool take_kept(const struct stream_kind *kind, CUstream *handle)
{
    state_lock();
    struct context *context = owner_for(kind);
    struct stream *stream = context ? context->kept_streams : NULL;
    while (stream && (stream->kind.flags != kind->flags || stream->kind.priority != kind->priority))
        stream = stream->next;
    if (stream) {
        *handle = stream->handle;
        unlist(context, stream);
    }
    stream_table_stats.creations++;
    stream_table_stats.hits += stream != NULL;
    state_unlock();
    return stream != NULL;
}

CUresult streams_create(CUstream *handle, unsigned flags, const int *priority)
{
    bool may_pool = settings.stream_pool && settings.pooling && handle && !state_is_interrupted();
    struct stream_kind kind = {.context = may_pool ? current_id() : NO_CONTEXT,
                               .flags = flags,
                               .priority = priority ? *priority : 0};
    bool pooled = kind.context != NO_CONTEXT;
    if (pooled && take_kept(&kind, handle))
        return CUDA_SUCCESS;
    CUresult result =
        RETRY_ON_OOM(priority ? driver.cuStreamCreateWithPriority(handle, flags, *priority)
                              : driver.cuStreamCreate(handle, flags));
    if (pooled && result == CUDA_SUCCESS) {
        state_lock();
        if (owner_for(&kind))
            stream_table_add(*handle, &kind);
        state_unlock();
    }
    return result;
}

static CUresult destroy_stream(void *handle)
{
    return driver.cuStreamDestroy_v2(handle);
}

/* Newest first. The oldest makes way, so that streams of a kind no longer asked for do not stay. */
MAY_DROP_LOCK static void keep(struct context *context, struct stream *stream)
{
    DL_PREPEND(context->kept_streams, stream);
    if (++context->kept_stream_count <= settings.stream_pool)
        return;
    struct stream *oldest = context->kept_streams->prev;
    CUstream handle = oldest->handle;
    unlist(context, oldest);
    stream_table_drop(oldest);
    claim_run(context, CLAIM_USE, destroy_stream, handle);
}

static CUresult query_stream(void *handle)
{
    return driver.cuStreamQuery(handle);
}

/* Drops the record if the stream is not kept. */
MAY_DROP_LOCK static bool keep_if_idle(struct stream *stream)
{
    CUstream handle = stream->handle;
    struct context *context = context_find(stream->kind.context);
    stream->destroyed = true;
    bool is_idle = !state_bypasses_pool() &&
                   claim_run(context, CLAIM_WAIT, query_stream, handle) == CUDA_SUCCESS;
    stream = stream_table_find(handle); /* a signal handler may have reset the context */
    if (stream && is_idle)
        keep(context, stream);
    else if (stream)
        stream_table_drop(stream);
    return is_idle;
}

CUresult streams_destroy(CUstream handle, CUresult (*destroy)(CUstream))
{
    state_end_epoch(); /* a stream on another GPU may get the handle */
    if (!settings.stream_pool || !state_lock_if_safe())
        return destroy(handle);
    struct stream *stream = stream_table_find(handle);
    bool is_repeat = stream && stream->destroyed;
    bool kept = stream && !is_repeat && keep_if_idle(stream);
    state_unlock();
    if (is_repeat)
        return CUDA_ERROR_INVALID_HANDLE;
    return kept ? CUDA_SUCCESS : destroy(handle);
}

void streams_never_keep(CUstream handle)
{
    if (!settings.stream_pool || !state_lock_if_safe())
        return;
    struct stream *stream = stream_table_find(handle);
    if (stream && !stream->destroyed)
        stream_table_drop(stream);
    state_unlock();
}
