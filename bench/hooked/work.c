/* The calls that queue work or wait for it, which every program makes. */
#include "bench/hooked/groups.h"
#include "bench/hooked/timing.h"
#include "tests/support/kernels.h"

enum { SIZE = 4096 };

static CUstream stream;
static CUfunction kernel;
static CUdeviceptr block;
static CUevent event;
static CUgraph graph;
static CUgraphExec executable;
static void *pinned;
static char pageable[SIZE];
static __typeof__(cuLaunchKernel) *drivers_launch;

static void launch_with(__typeof__(cuLaunchKernel) *call)
{
    uint64_t words = 0;
    OK(call(kernel, 1, 1, 1, 1, 1, 1, 0, stream, (void *[]){&block, &words}, NULL));
}

static void launch(void)
{
    launch_with(cu.LaunchKernel);
}

static void launch_unhooked(void)
{
    launch_with(drivers_launch);
}

static void time_launches(void)
{
    kernel = kernel_load("increment");
    drivers_launch = unhooked("cuLaunchKernel");
    time_beside_unhooked("kernel launch", launch, launch_unhooked, stream);
    /* Caching pinned memory installs the launch gate, which the later rows pass too. */
    OK(try_free(ON_HOST, allocate(ON_HOST, 4 * MIB)));
    time_beside_unhooked("kernel launch after a pinned free", launch, launch_unhooked, stream);
}

static void instantiate_and_destroy(void)
{
    OK(cu.GraphInstantiateWithFlags(&executable, graph, 0));
    OK(cu.GraphExecDestroy(executable));
}

static void launch_graph(void)
{
    OK(cu.GraphLaunch(executable, stream));
}

static void time_graphs(void)
{
    OK(cu.StreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    launch();
    OK(cu.StreamEndCapture(stream, &graph));
    time_row("instantiating and destroying a graph", instantiate_and_destroy);
    OK(cu.GraphInstantiateWithFlags(&executable, graph, 0));
    time_queued_row("graph launch", launch_graph, stream);
    OK(cu.GraphExecDestroy(executable));
    OK(cu.GraphDestroy(graph));
}

static void upload_pinned(void)
{
    OK(cu.MemcpyHtoDAsync(block, pinned, SIZE, stream));
}

static void upload_pageable(void)
{
    OK(cu.MemcpyAsync(block, (uintptr_t)pageable, SIZE, stream));
}

static void download_pageable(void)
{
    OK(cu.MemcpyDtoH(pageable, block, SIZE));
}

static void time_copies(void)
{
    pinned = host_pointer(allocate(ON_HOST, SIZE));
    time_queued_row("queuing a pinned 4 KiB upload", upload_pinned, stream);
    time_queued_row("queuing a pageable 4 KiB upload", upload_pageable, stream);
    time_row("pageable 4 KiB download", download_pageable);
    OK(cu.MemFreeHost(pinned));
}

static void set_memory(void)
{
    OK(cu.MemsetD8Async(block, 0, SIZE, stream));
}

static void record_event(void)
{
    OK(cu.EventRecord(event, stream));
}

static void synchronise_stream(void)
{
    OK(cu.StreamSynchronize(stream));
}

static void synchronise_context(void)
{
    OK(cu.CtxSynchronize());
}

void time_work(void)
{
    stream = gpu_stream();
    block = allocate(ON_DEVICE, SIZE);
    OK(cu.EventCreate(&event, CU_EVENT_DISABLE_TIMING));
    time_launches();
    time_graphs();
    time_copies();
    time_queued_row("queuing a memset", set_memory, stream);
    time_queued_row("recording an event", record_event, stream);
    time_row("synchronising an idle stream", synchronise_stream);
    time_row("synchronising an idle context", synchronise_context);
    OK(cu.EventDestroy(event));
    OK(cu.MemFree(block));
    OK(cu.StreamDestroy(stream));
}
