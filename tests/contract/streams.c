/* A new stream owes nothing to those destroyed before it. */
#include "tests/contract/contract.h"

#define POLICY CU_STREAM_ATTRIBUTE_SYNCHRONIZATION_POLICY

CASE(a_new_stream_has_the_flags_and_priority_asked_for)
{
    for (int round = 0; round < 12; round++) {
        unsigned flags = (unsigned)round % 2;
        int priority = -(round / 2 % 2);
        CUstream stream = NULL;
        OK(cu.StreamCreateWithPriority(&stream, flags, priority));
        OK(cu.StreamGetFlags(stream, &flags));
        OK(cu.StreamGetPriority(stream, &priority));
        CHECK(flags == (unsigned)round % 2 && priority == -(round / 2 % 2));
        OK(cu.StreamDestroy(stream));
    }
    CUstream stream = NULL;
    CHECK_EQUAL(cu.StreamCreate(NULL, 0), CUDA_ERROR_INVALID_VALUE);
    CHECK_EQUAL(cu.StreamCreate(&stream, 64), CUDA_ERROR_INVALID_VALUE);
}

CASE(a_new_stream_does_not_follow_a_destroyed_ones_work)
{
    struct hold hold = hold_prepare();
    hold_until_released(&hold);
    OK(cu.StreamDestroy(hold.stream));
    hold.stream = gpu_stream();
    OK(cu.StreamQuery(hold.stream));
    CHECK(!hold_has_ended(&hold));
    hold_release(&hold);
    OK(cu.CtxSynchronize());
}

CASE(a_new_stream_has_no_attribute_set)
{
    CUstream model = gpu_stream();
    CUstreamAttrValue changed = {.syncPolicy = CU_SYNC_POLICY_YIELD};
    OK(cu.StreamSetAttribute(model, POLICY, &changed));
    for (int round = 0; round < 3; round++) {
        CUstream stream = gpu_stream();
        CUstreamAttrValue value;
        OK(cu.StreamGetAttribute(stream, POLICY, &value));
        CHECK(value.syncPolicy != changed.syncPolicy);
        OK(round ? cu.StreamCopyAttributes(stream, model)
                 : cu.StreamSetAttribute(stream, POLICY, &changed));
        OK(cu.StreamDestroy(stream));
    }
}

CASE(each_stream_has_its_own_id)
{
    unsigned long long ids[2] = {0};
    for (int i = 0; i < 2; i++) {
        CUstream stream = gpu_stream();
        OK(cu.StreamGetId(stream, &ids[i]));
        OK(cu.StreamDestroy(stream));
    }
    CHECK(ids[0] != ids[1]);
}

static void check_new_stream_is_in(CUcontext context)
{
    CUstream stream = gpu_stream();
    CUcontext owner = NULL;
    OK(cu.StreamGetCtx(stream, &owner));
    CHECK_EQUAL(owner, context);
    fill(allocate(ON_DEVICE, 64), 1, 64, stream);
    OK(cu.StreamDestroy(stream));
}

CASE(a_new_stream_is_in_the_current_context)
{
    check_new_stream_is_in(primary);
    CUcontext other = create_context(0);
    check_new_stream_is_in(other);
    OK(cu.CtxDestroy(other));
    gpu_stream();
    check_new_stream_is_in(primary);
    OK(cu.DevicePrimaryCtxReset(0));
    check_new_stream_is_in(gpu_use(0));
}

CASE(streams_come_and_go_beside_a_capture)
{
    CUstream streams[] = {gpu_stream(), gpu_stream()};
    CUgraph graph = NULL;
    OK(cu.StreamBeginCapture(streams[0], CU_STREAM_CAPTURE_MODE_GLOBAL));
    OK(cu.StreamDestroy(streams[1]));
    OK(cu.StreamDestroy(gpu_stream()));
    OK(cu.StreamEndCapture(streams[0], &graph));
    OK(cu.GraphDestroy(graph));
}
