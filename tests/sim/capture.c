/* Graph capture, and the calls that it forbids. */
#include "tests/sim/sim.h"

#include <stdlib.h>
#include <utlist.h>

static _Thread_local CUstreamCaptureMode thread_mode;

static CUresult invalidate(CUstream stream)
{
    stream->capture = CU_STREAM_CAPTURE_STATUS_INVALIDATED;
    return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
}

static bool forbids_this_thread(CUstream stream)
{
    if (!stream->capture || thread_mode == CU_STREAM_CAPTURE_MODE_RELAXED)
        return false;
    if (pthread_equal(stream->capture_thread, pthread_self()))
        return stream->capture_mode != CU_STREAM_CAPTURE_MODE_RELAXED;
    return stream->capture_mode == CU_STREAM_CAPTURE_MODE_GLOBAL &&
           thread_mode == CU_STREAM_CAPTURE_MODE_GLOBAL;
}

CUresult sim_check_unsafe_call(void)
{
    CUresult result = CUDA_SUCCESS;
    CUstream stream = NULL;
    LL_FOREACH (sim_streams, stream)
        if (forbids_this_thread(stream))
            result = invalidate(stream);
    return result;
}

CUresult sim_invalidate_captures(CUcontext context)
{
    CUresult result = CUDA_SUCCESS;
    CUstream stream = NULL;
    LL_FOREACH (sim_streams, stream)
        if (stream->capture && stream->context->owner == context)
            result = invalidate(stream);
    return result;
}

static bool is_implicitly_captured_by(CUstream stream, CUstream other)
{
    return other->capture && sim_is_ordered_with(stream, other);
}

/* The legacy stream would have to wait for a blocking stream's captured work, which never runs. */
CUresult sim_check_legacy_use(CUstream stream)
{
    CUresult result = CUDA_SUCCESS;
    for (CUstream other = sim_streams; other && !(stream->flags & CU_STREAM_NON_BLOCKING);
         other = other->next) {
        if (is_implicitly_captured_by(stream, other)) {
            invalidate(other);
            result = CUDA_ERROR_STREAM_CAPTURE_IMPLICIT;
        }
    }
    return result;
}

static void free_jobs(struct job *jobs)
{
    struct job *job = NULL;
    struct job *next = NULL;
    LL_FOREACH_SAFE (jobs, job, next)
        free(job);
}

void sim_abandon_capture(CUstream stream)
{
    free_jobs(stream->captured);
    stream->captured = NULL;
    stream->capture = CU_STREAM_CAPTURE_STATUS_NONE;
}

EXPORT CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode *mode)
{
    CUstreamCaptureMode before = thread_mode;
    thread_mode = *mode;
    *mode = before;
    return CUDA_SUCCESS;
}

EXPORT CUresult cuStreamBeginCapture_v2(CUstream handle, CUstreamCaptureMode mode)
{
    ENTER(NEEDS_CONTEXT);
    if (!handle || handle == CU_STREAM_LEGACY)
        return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
    CUstream stream = sim_stream(handle);
    sim_await_copiers(stream);
    while (stream->context->owner->frees_in_progress > 0)
        sim_wait();
    if (stream->capture)
        return CUDA_ERROR_ILLEGAL_STATE;
    stream->capture = CU_STREAM_CAPTURE_STATUS_ACTIVE;
    stream->capture_mode = mode;
    stream->capture_thread = pthread_self();
    return CUDA_SUCCESS;
}

EXPORT CUresult cuStreamBeginCapture_v2_ptsz(CUstream stream, CUstreamCaptureMode mode)
{
    return cuStreamBeginCapture_v2(stream ? stream : CU_STREAM_PER_THREAD, mode);
}

/* The graph is left as it is, and the capture makes another. */
EXPORT CUresult cuStreamBeginRecaptureToGraph(CUstream stream, CUstreamCaptureMode mode,
                                              CUgraph graph, CUgraphRecaptureCallback callback,
                                              void *data)
{
    return graph && (callback || !data) ? cuStreamBeginCapture_v2(stream, mode)
                                        : CUDA_ERROR_INVALID_VALUE;
}

/* There is no graphics API to take the work, which is dropped. */
EXPORT CUresult cuStreamBeginCaptureToCig(CUstream stream, CUstreamCigCaptureParams *parameters)
{
    (void)parameters;
    return cuStreamBeginCapture_v2(stream, CU_STREAM_CAPTURE_MODE_RELAXED);
}

EXPORT CUresult cuStreamEndCaptureToCig(CUstream stream)
{
    CUgraph graph = NULL;
    CUresult result = cuStreamEndCapture(stream, &graph);
    return graph ? cuGraphDestroy(graph) : result; // NOLINT(clang-analyzer-unix.Malloc)
}

EXPORT CUresult cuStreamEndCapture(CUstream handle, CUgraph *graph)
{
    ENTER(NEEDS_CONTEXT);
    CUstream stream = sim_stream(handle);
    CUresult result = CUDA_SUCCESS;
    *graph = NULL;
    if (!stream->capture) {
        result = CUDA_ERROR_ILLEGAL_STATE;
    } else if (stream->capture_mode != CU_STREAM_CAPTURE_MODE_RELAXED &&
               !pthread_equal(stream->capture_thread, pthread_self())) {
        result = CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD;
    } else if (stream->capture == CU_STREAM_CAPTURE_STATUS_INVALIDATED) {
        result = CUDA_ERROR_STREAM_CAPTURE_INVALIDATED;
    } else {
        *graph = sim_graph_of(stream->captured);
        stream->captured = NULL;
    }
    sim_abandon_capture(stream);
    return result;
}

EXPORT CUresult cuStreamEndCapture_ptsz(CUstream stream, CUgraph *graph)
{
    return cuStreamEndCapture(stream ? stream : CU_STREAM_PER_THREAD, graph);
}

EXPORT CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus *status)
{
    ENTER(NEEDS_CONTEXT);
    CUstream other = NULL;
    LL_FOREACH (sim_streams, other)
        if (is_implicitly_captured_by(sim_stream(stream), other))
            return CUDA_ERROR_STREAM_CAPTURE_IMPLICIT;
    *status = sim_stream(stream)->capture;
    return CUDA_SUCCESS;
}
