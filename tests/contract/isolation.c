/* The calls that return while another thread's free is waiting for a kernel. */
#include "tests/contract/contract.h"

#include <unistd.h>

static CUcontext other;
static CUstream other_stream;
static CUgreenCtx green;
static CUdeviceptr live;

static void during_a_free(void (*calls)(void))
{
    struct hold hold = hold_prepare();
    struct background_free call = {.kind = ON_DEVICE, .block = allocate(ON_DEVICE, 8 * MIB)};
    live = allocate(ON_DEVICE, 1000);
    hold_until_released(&hold);
    free_in_background(&call);
    calls();
    CHECK(!hold_has_ended(&hold));
    hold.signals[0] = 1;
    thread_join(call.thread);
}

static void create_other(void)
{
    other = create_context(0);
    other_stream = gpu_stream();
    OK(cu.CtxPopCurrent(NULL));
}

static void query(void)
{
    size_t bytes = 0;
    CHECK(is_known(live));
    OK(cu.MemGetInfo(&bytes, NULL));
    OK(cu.MemFree(0));
}

static void work_in_other(void)
{
    CUgraph graph = NULL;
    OK(cu.CtxPushCurrent(other));
    OK(cu.StreamBeginCapture(other_stream, CU_STREAM_CAPTURE_MODE_RELAXED));
    OK(cu.StreamEndCapture(other_stream, &graph));
    OK(cu.GraphDestroy(graph));
    OK(cu.MemFree(allocate(ON_DEVICE, 1000)));
    OK(cu.CtxPopCurrent(NULL));
}

CASE(a_free_does_not_hold_up_another_context)
{
    create_other();
    during_a_free(work_in_other);
}

static void drop_references(void)
{
    gpu_use(0);
    OK(cu.DevicePrimaryCtxRelease(0));
    OK(cu.GreenCtxDestroy(green));
    query();
}

CASE(a_free_does_not_hold_up_a_green_contexts_end)
{
    green = use_green_context();
    OK(cu.CtxSetCurrent(primary));
    during_a_free(drop_references);
}

static pthread_t destroyer;

static void *destroy_other(void *unused)
{
    OK(cu.CtxDestroy(other));
    return unused;
}

static void query_beside_a_teardown(void)
{
    destroyer = thread_start(destroy_other, NULL);
    usleep(20000);
    query();
}

CASE(a_free_and_a_teardown_do_not_hold_up_queries)
{
    create_other();
    during_a_free(query_beside_a_teardown);
    thread_join(destroyer);
}
