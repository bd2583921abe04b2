/* Contexts, streams and captures, whose beginnings and ends gpupool follows. */
#include "bench/hooked/groups.h"
#include "bench/hooked/timing.h"

static CUstream captured;

static void get_context(void)
{
    CUcontext context = NULL;
    OK(cu.CtxGetCurrent(&context));
}

static void retain_and_release(void)
{
    CUcontext context = NULL;
    OK(cu.DevicePrimaryCtxRetain(&context, 0));
    OK(cu.DevicePrimaryCtxRelease(0));
}

static void create_and_destroy_stream(void)
{
    CUstream stream = NULL;
    OK(cu.StreamCreate(&stream, CU_STREAM_DEFAULT));
    OK(cu.StreamDestroy(stream));
}

static void create_and_destroy_event(void)
{
    CUevent event = NULL;
    OK(cu.EventCreate(&event, CU_EVENT_DISABLE_TIMING));
    OK(cu.EventDestroy(event));
}

static void capture_nothing(void)
{
    CUgraph graph = NULL;
    OK(cu.StreamBeginCapture(captured, CU_STREAM_CAPTURE_MODE_GLOBAL));
    OK(cu.StreamEndCapture(captured, &graph));
    OK(cu.GraphDestroy(graph));
}

void time_contexts(void)
{
    /* gpupool has records of a context only once the program has allocated in it. */
    CUdeviceptr held = allocate(ON_DEVICE, 512);
    captured = gpu_stream();
    time_row("cuCtxGetCurrent", get_context);
    time_row("retaining and releasing a context", retain_and_release);
    time_row("creating and destroying a stream", create_and_destroy_stream);
    time_row("creating and destroying an event", create_and_destroy_event);
    time_row("empty capture", capture_nothing);
    OK(cu.StreamDestroy(captured));
    OK(cu.MemFree(held));
}
