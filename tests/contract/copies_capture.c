/* Copies of pageable memory in a capture, and beside one. */
#include "tests/contract/copies.h"

#include <unistd.h>

static CUgraph end_with_nodes(CUstream stream, size_t expected)
{
    CUgraph graph = NULL;
    size_t count = 0;
    OK(cu.StreamEndCapture(stream, &graph));
    OK(cu.GraphGetNodes(graph, NULL, &count));
    CHECK_EQUAL(count, expected);
    return graph;
}

static void begin(CUstream stream)
{
    OK(cu.StreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
}

static void end_empty(CUstream stream)
{
    OK(cu.GraphDestroy(end_with_nodes(stream, 0)));
}

static void check_node_is_a_copy(CUgraph graph)
{
    CUgraphNode node = NULL;
    CUgraphNodeType type = CU_GRAPH_NODE_TYPE_EMPTY;
    OK(cu.GraphGetNodes(graph, &node, &(size_t){1}));
    OK(cu.GraphNodeGetType(node, &type));
    CHECK_EQUAL(type, CU_GRAPH_NODE_TYPE_MEMCPY);
}

/* The sides change after the capture, and the launch must copy what they hold by then. */
static void check_becomes_a_node(struct trial trial)
{
    CUstream stream = copy_stream(&trial.copy);
    CUgraphExec executable = NULL;
    begin(stream);
    OK(copy_try(&trial.copy));
    CUgraph graph = end_with_nodes(stream, 1);
    check_node_is_a_copy(graph);
    CHECK(trial_is_unchanged(&trial));
    OK(cu.GraphInstantiateWithFlags(&executable, graph, 0));
    trial.host_before++;
    trial.device_before++;
    trial_fill(&trial);
    OK(cu.GraphLaunch(executable, stream));
    OK(cu.StreamSynchronize(stream));
    CHECK(trial_has_arrived(&trial));
    OK(cu.GraphExecDestroy(executable));
    OK(cu.GraphDestroy(graph));
}

CASE(copies_in_a_capture_become_nodes)
{
    struct manner per_thread = {.is_async = true, .is_per_thread = true};
    struct bench bench = bench_open();
    FOR_EACH_DIRECTION (direction) {
        check_becomes_a_node(prepare(&bench, UNIFIED, direction, in_stream(gpu_stream())));
        check_becomes_a_node(prepare(&bench, SOLID_ARRAY, direction, per_thread));
    }
}

CASE(copies_in_the_legacy_stream_invalidate_a_blocking_streams_capture)
{
    CUstream stream = blocking_stream();
    struct bench bench = bench_open();
    FOR_EACH_DIRECTION (direction) {
        CUgraph graph = NULL;
        struct trial trial = prepare(&bench, TYPED, direction, (struct manner){0});
        begin(stream);
        CHECK_EQUAL(copy_try(&trial.copy), CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
        CHECK_EQUAL(cu.StreamEndCapture(stream, &graph), CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
        CHECK(trial_is_unchanged(&trial));
    }
}

static void check_beside_a_capture(struct manner manner)
{
    CUstream captured = gpu_stream();
    struct bench bench = bench_open();
    FOR_EACH_DIRECTION (direction) {
        struct trial trial = prepare(&bench, TYPED, direction, manner);
        begin(captured);
        OK(copy_try(&trial.copy));
        end_empty(captured);
        CHECK(trial_has_arrived(&trial));
    }
}

CASE(copies_leave_another_streams_capture_alone_when_asynchronous)
{
    check_beside_a_capture(in_stream(gpu_stream()));
}

CASE(copies_leave_another_streams_capture_alone_when_synchronous)
{
    check_beside_a_capture((struct manner){0});
}

/* The hold ends by itself too, in case the capture cannot begin before the copy has ended. */
static void check_capture_during_a_wait(struct manner manner, CUstream captured)
{
    struct hold hold = hold_prepare();
    struct bench bench = bench_open();
    FOR_EACH_DIRECTION (direction) {
        struct background_copy call = {.trial = prepare(&bench, TYPED, direction, manner)};
        hold.stream = copy_stream(&call.trial.copy);
        hold_for(&hold, 250);
        copy_in_background(&call);
        begin(captured);
        hold.signals[0] = 1;
        thread_join(call.thread);
        end_empty(captured);
        CHECK(trial_has_arrived(&call.trial));
    }
}

CASE(copies_that_are_blocked_let_a_capture_begin_in_another_stream)
{
    check_capture_during_a_wait(in_stream(gpu_stream()), gpu_stream());
}

CASE(copies_that_are_blocked_let_a_capture_begin_in_their_stream)
{
    CUstream stream = gpu_stream();
    check_capture_during_a_wait(in_stream(stream), stream);
}

CASE(copies_that_are_blocked_in_the_legacy_stream_let_a_blocking_stream_capture)
{
    check_capture_during_a_wait((struct manner){0}, blocking_stream());
}

CASE(copies_that_are_running_let_captures_begin)
{
    CUstream captured = gpu_stream();
    struct traffic traffic = {0};
    traffic_start(&traffic);
    for (int i = 0; i < 50 || traffic.rounds < 8; i++) {
        begin(captured);
        usleep(300);
        end_empty(captured);
        usleep(300);
    }
    traffic_stop(&traffic);
}
