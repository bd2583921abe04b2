#include "interpose/contexts/capture.h"

#include "base/timeouts.h"
#include "interpose/reclaim/oom.h"
#include "interpose/state/closing.h"
#include "interpose/state/lifetime.h"

#include <stdlib.h>
#include <utlist.h>

/* Counted in state.captures for all its life, but listed only while no call is working on it. */
struct capture {
    CUstream stream;
    pthread_t thread;  /* tells the per-thread streams apart */
    CUcontext context; /* NULL if not known */
    context_id context_id;
    context_id owner;     /* the ID of the context's record, or NO_CONTEXT */
    bool is_for_graphics; /* into a graphics API's command list, and not a graph */
    struct capture *next;
};

static struct capture *listed GUARDED;
RESET_IN_CHILD(listed);

/* In any context, since a capture can spread to the streams of others. */
NEEDS_LOCK static bool could_be_invalidated(void)
{
    FOR_EACH_CONTEXT (context)
        if (context->claims[CLAIM_WAIT] > markers_awaited(&context->markers))
            return true;
    return lifetime_is_learning();
}

/* A capture polls, so that a free need not take the lock between its two calls. */
MAY_DROP_LOCK static void await_harmful_calls(void)
{
    while (this_thread.claims == 0 && could_be_invalidated()) {
        state_unlock();
        thread_sleep(CAPTURE_POLL_PERIOD);
        state_lock();
    }
}

struct capture *capture_announce(CUstream stream, bool is_for_graphics)
{
    struct capture found = {.stream = stream,
                            .thread = pthread_self(),
                            .owner = NO_CONTEXT,
                            .is_for_graphics = is_for_graphics};
    if (driver_is_in_callback() || state_is_interrupted())
        return NULL;
    /* CUDA 12 drivers do not name the context of a green stream, but do capture it. */
    if (RETRY_ON_OOM(driver.cuStreamGetCtx(stream, &found.context)) != CUDA_SUCCESS ||
        driver.cuCtxGetId(found.context, &found.context_id) != CUDA_SUCCESS)
        found.context = NULL;
    lifetime_learn_handle(NULL); /* the last chance until the capture ends */
    if (found.context)
        found.owner = lifetime_learn_handle(found.context);

    struct capture *capture = malloc(sizeof *capture);
    if (capture)
        *capture = found;
    else
        state_stop_pooling("no host memory to keep track of ", "cuStreamBeginCapture");

    state_lock();
    closing_await(found.context);
    state.captures += capture != NULL;
    state_end_epoch(); /* the stream's allocations are now a graph's */
    await_harmful_calls();
    state_unlock();
    return capture;
}

/* Each thread has one per-thread stream in each context. */
static bool is_in(const struct capture *capture, CUstream stream, CUcontext current)
{
    return capture->stream == stream &&
           (stream != CU_STREAM_PER_THREAD ||
            (pthread_equal(capture->thread, pthread_self()) && capture->context == current));
}

/*
 * Unlisting before the driver's call keeps a new capture with the same handle from being unlisted
 * too.
 */
struct capture *capture_unlist(CUstream stream)
{
    CUcontext current = NULL;
    if (stream == CU_STREAM_PER_THREAD)
        driver.cuCtxGetCurrent(&current);
    if (!state_lock_if_safe())
        return NULL;
    struct capture *capture = NULL;
    LL_FOREACH (listed, capture) {
        if (is_in(capture, stream, current)) {
            LL_DELETE(listed, capture);
            break;
        }
    }
    state_unlock();
    return capture;
}

WITHOUT_LOCK static void settle(struct capture *capture, bool is_under_way)
{
    if (!capture)
        return;
    state_lock();
    if (is_under_way) {
        LL_PREPEND(listed, capture);
    } else {
        state_count_down(&state.captures);
        free(capture);
    }
    state_unlock();
}

CUresult capture_began(struct capture *capture, CUresult result)
{
    settle(capture, result == CUDA_SUCCESS);
    return result;
}

/* Some errors end a capture and some do not. Only of a graph's can the driver be asked which. */
CUresult capture_ended(struct capture *capture, CUresult result)
{
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    if (capture && result != CUDA_SUCCESS &&
        (capture->is_for_graphics ||
         driver.cuStreamIsCapturing(capture->stream, &status) != CUDA_SUCCESS))
        status = CU_STREAM_CAPTURE_STATUS_ACTIVE;
    settle(capture, status != CU_STREAM_CAPTURE_STATUS_NONE);
    return result;
}

NEEDS_LOCK static bool has_gone(const struct capture *capture, CUcontext handle,
                                context_id survivor)
{
    return (capture->context == handle && capture->context_id != survivor) ||
           (capture->owner != NO_CONTEXT && !context_find(capture->owner));
}

void capture_forget(CUcontext handle, context_id survivor)
{
    for (struct capture **link = &listed; *link;) {
        struct capture *capture = *link;
        if (has_gone(capture, handle, survivor)) {
            *link = capture->next;
            state_count_down(&state.captures);
            free(capture);
        } else {
            link = &capture->next;
        }
    }
}
