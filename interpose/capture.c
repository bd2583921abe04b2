#include "interpose/capture.h"

#include "interpose/state.h"
#include "interpose/streams.h"

#include <stdlib.h>
#include <utlist.h>

/* Counted in state.captures for all its life, but listed only while no call is working on it. */
struct capture {
    CUstream stream;
    pthread_t thread;  /* tells the per-thread streams apart */
    CUcontext context; /* NULL if not known */
    context_id context_id;
    struct capture *next;
};

static CUstream per_thread(CUstream stream)
{
    return stream ? stream : CU_STREAM_PER_THREAD;
}

/* Stops the pool from synchronising. NULL if the driver is sure to refuse the capture. */
static struct capture *announce(CUstream stream)
{
    driver_bind();
    struct capture found = {.stream = stream, .thread = pthread_self()};
    if (driver_is_in_callback())
        return NULL;
    /* CUDA 12 drivers do not name the context of a green stream, but do capture it. */
    if (driver.cuStreamGetCtx(stream, &found.context) != CUDA_SUCCESS ||
        driver.cuCtxGetId(found.context, &found.context_id) != CUDA_SUCCESS)
        found.context = NULL;

    struct capture *capture = malloc(sizeof *capture);
    if (capture)
        *capture = found;
    else
        state_stop_pooling("no host memory to keep track of ", "cuStreamBeginCapture");

    state_enter();
    context_learn_current(); /* the last chance until the capture ends */
    state.captures += capture != NULL;
    /* The driver, too, holds a capture back until the frees in progress have finished. */
    while (state.waiters > 0)
        state_wait();
    state_unlock();
    return capture;
}

/* Each thread has one per-thread stream in each context. */
static bool is_this_threads(const struct capture *capture)
{
    CUcontext current = NULL;
    driver.cuCtxGetCurrent(&current);
    return pthread_equal(capture->thread, pthread_self()) && capture->context == current;
}

/* Claiming before the driver's call keeps a new capture with the same handle out of harm's way. */
static struct capture *claim(CUstream stream)
{
    driver_bind();
    state_enter();
    struct capture *capture = NULL;
    LL_FOREACH (state.capture_list, capture) {
        if (capture->stream == stream &&
            (stream != CU_STREAM_PER_THREAD || is_this_threads(capture))) {
            LL_DELETE(state.capture_list, capture);
            break;
        }
    }
    state_unlock();
    return capture;
}

static void settle(struct capture *capture, bool is_under_way)
{
    if (!capture)
        return;
    state_lock();
    if (is_under_way) {
        LL_PREPEND(state.capture_list, capture);
    } else {
        state_count_down(&state.captures);
        free(capture);
    }
    state_unlock();
}

static CUresult began(struct capture *capture, CUresult result)
{
    settle(capture, result == CUDA_SUCCESS);
    return result;
}

/* Some errors end a capture and some do not. */
static CUresult ended(struct capture *capture, CUresult result)
{
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    if (capture && result != CUDA_SUCCESS &&
        driver.cuStreamIsCapturing(capture->stream, &status) != CUDA_SUCCESS)
        status = CU_STREAM_CAPTURE_STATUS_ACTIVE;
    settle(capture, status != CU_STREAM_CAPTURE_STATUS_NONE);
    return result;
}

void capture_forget_if(bool (*is_gone)(CUcontext, context_id, CUcontext), CUcontext destroyed)
{
    for (struct capture **link = &state.capture_list; *link;) {
        struct capture *capture = *link;
        if (capture->context && is_gone(capture->context, capture->context_id, destroyed)) {
            *link = capture->next;
            state_count_down(&state.captures);
            free(capture);
        } else {
            link = &capture->next;
        }
    }
}

EXPORT CUresult cuStreamBeginCapture(CUstream stream)
{
    struct capture *capture = announce(stream);
    return began(capture, driver.cuStreamBeginCapture(stream));
}

EXPORT CUresult cuStreamBeginCapture_ptsz(CUstream stream)
{
    struct capture *capture = announce(per_thread(stream));
    return began(capture, driver.cuStreamBeginCapture_ptsz(stream));
}

EXPORT CUresult cuStreamBeginCapture_v2(CUstream stream, CUstreamCaptureMode mode)
{
    struct capture *capture = announce(stream);
    return began(capture, driver.cuStreamBeginCapture_v2(stream, mode));
}

EXPORT CUresult cuStreamBeginCapture_v2_ptsz(CUstream stream, CUstreamCaptureMode mode)
{
    struct capture *capture = announce(per_thread(stream));
    return began(capture, driver.cuStreamBeginCapture_v2_ptsz(stream, mode));
}

EXPORT CUresult cuStreamBeginCaptureToGraph(CUstream stream, CUgraph graph,
                                            const CUgraphNode *nodes, const CUgraphEdgeData *edges,
                                            size_t count, CUstreamCaptureMode mode)
{
    struct capture *capture = announce(stream);
    return began(capture,
                 driver.cuStreamBeginCaptureToGraph(stream, graph, nodes, edges, count, mode));
}

EXPORT CUresult cuStreamBeginCaptureToGraph_ptsz(CUstream stream, CUgraph graph,
                                                 const CUgraphNode *nodes,
                                                 const CUgraphEdgeData *edges, size_t count,
                                                 CUstreamCaptureMode mode)
{
    struct capture *capture = announce(per_thread(stream));
    return began(capture,
                 driver.cuStreamBeginCaptureToGraph_ptsz(stream, graph, nodes, edges, count, mode));
}

EXPORT CUresult cuStreamEndCapture(CUstream stream, CUgraph *graph)
{
    struct capture *capture = claim(stream);
    return ended(capture, driver.cuStreamEndCapture(stream, graph));
}

EXPORT CUresult cuStreamEndCapture_ptsz(CUstream stream, CUgraph *graph)
{
    struct capture *capture = claim(per_thread(stream));
    return ended(capture, driver.cuStreamEndCapture_ptsz(stream, graph));
}

EXPORT CUresult cuStreamDestroy(CUstream stream)
{
    struct capture *capture = claim(stream);
    return ended(capture, streams_destroy(stream, driver.cuStreamDestroy));
}

EXPORT CUresult cuStreamDestroy_v2(CUstream stream)
{
    struct capture *capture = claim(stream);
    return ended(capture, streams_destroy(stream, driver.cuStreamDestroy_v2));
}
