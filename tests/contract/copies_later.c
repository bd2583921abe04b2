/* Work that another thread queues while a copy of pageable memory is under way. */
#include "tests/contract/copies.h"

#include <string.h>

/* Long enough for the other thread to make its call, which waits until then. */
enum { HOLD_MILLISECONDS = 80 };

static struct bench bench;
static struct hold hold, other;
static CUfunction increment;
static CUgraphExec graph;

/* Near the end of the copy, which a staged one reaches last. */
#define WORD (bench.device + 5 * MIB)

static void set_up(void)
{
    CUgraph captured = NULL;
    hold = hold_prepare();
    other = hold_prepare();
    increment = kernel_load("increment");
    bench = bench_open();
    OK(cu.StreamBeginCapture(other.stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    OK(cu.MemsetD8Async(WORD, 0, sizeof(uint32_t), other.stream));
    OK(cu.StreamEndCapture(other.stream, &captured));
    OK(cu.GraphInstantiateWithFlags(&graph, captured, 0));
    OK(cu.GraphDestroy(captured));
    OK(kernel_launch(increment, WORD, 1, NULL));
    earn_staging(&bench);
}

/* Each of these changes the word, and returns what that makes of the value that was uploaded. */
typedef uint32_t later_work(CUstream stream, uint32_t uploaded);

static uint32_t launch(CUstream stream, uint32_t uploaded)
{
    OK(kernel_launch(increment, WORD, 1, stream));
    return uploaded + 1;
}

static uint32_t copy_a_word(CUstream stream, uint32_t uploaded)
{
    uint32_t word = ~uploaded;
    OK(cu.MemcpyHtoDAsync(WORD, &word, sizeof word, stream));
    return word;
}

static uint32_t launch_a_graph(CUstream stream, uint32_t uploaded)
{
    CHECK(uploaded != 0);
    OK(cu.GraphLaunch(graph, stream));
    return 0;
}

static uint32_t await_an_event(CUstream stream, uint32_t uploaded)
{
    CUevent event = NULL;
    OK(cu.EventCreate(&event, CU_EVENT_DISABLE_TIMING));
    OK(cu.EventRecord(event, stream));
    OK(cu.EventSynchronize(event));
    return launch(other.stream, uploaded);
}

static void check_follows(CUstream copying, CUstream later, later_work *work)
{
    struct background_copy call = {.trial = prepare(&bench, TYPED, COPY_UP, in_stream(copying))};
    const struct copy *copy = &call.trial.copy;
    uint32_t word = 0;
    memcpy(&word, bench.host + copy->on_host.x + (WORD - bench.device - copy->on_device.x),
           sizeof word);
    hold.stream = copying == CU_STREAM_PER_THREAD ? CU_STREAM_LEGACY : copying;
    hold_for(&hold, HOLD_MILLISECONDS);
    copy_in_background(&call);
    uint32_t expected = work(later, word);
    thread_join(call.thread);
    OK(cu.CtxSynchronize());
    OK(cu.MemcpyDtoH(&word, WORD, sizeof word));
    CHECK_EQUAL(word, expected);
}

CASE(copies_precede_another_threads_later_work_in_their_stream)
{
    later_work *const works[] = {launch, copy_a_word, launch_a_graph, await_an_event};
    CUstream stream = gpu_stream();
    set_up();
    for (size_t i = 0; i < sizeof works / sizeof *works; i++)
        check_follows(stream, stream, works[i]);
}

static void *unregister(void *memory)
{
    OK(cu.CtxSetCurrent(primary));
    OK(cu.MemHostUnregister(memory));
    return NULL;
}

/* Unregistering waits for a kernel that ends only after the copy, and holds back new work. */
CASE(copies_are_not_held_back_by_another_threads_later_free)
{
    void *memory = trial_map(MIB);
    OK(cu.MemHostRegister(memory, MIB, 0));
    set_up();
    struct background_copy call = {.trial =
                                       prepare(&bench, TYPED, COPY_UP, in_stream(hold.stream))};
    hold_until_released(&other);
    hold_for(&hold, HOLD_MILLISECONDS);
    copy_in_background(&call);
    pthread_t freeing = thread_start(unregister, memory);
    thread_join(call.thread);
    CHECK(!hold_has_ended(&other));
    other.signals[0] = 1;
    thread_join(freeing);
    CHECK(trial_has_arrived(&call.trial));
}

CASE(copies_precede_another_threads_later_work_through_the_legacy_stream)
{
    set_up();
    check_follows(CU_STREAM_LEGACY, NULL, launch);
    check_follows(CU_STREAM_LEGACY, blocking_stream(), launch);
    check_follows(CU_STREAM_LEGACY, CU_STREAM_PER_THREAD, launch);
    check_follows(blocking_stream(), NULL, launch);
    check_follows(CU_STREAM_PER_THREAD, NULL, launch);
}

CASE(copies_do_not_wait_for_another_threads_later_kernel)
{
    set_up();
    other.stream = hold.stream;
    FOR_EACH_DIRECTION (direction) {
        struct background_copy call = {
            .trial = prepare(&bench, TYPED, direction, in_stream(hold.stream))};
        hold_for(&hold, HOLD_MILLISECONDS);
        copy_in_background(&call);
        hold_until_released(&other);
        thread_join(call.thread);
        CHECK(!hold_has_ended(&other));
        hold_release(&other);
        CHECK(trial_has_arrived(&call.trial));
    }
}

CASE(copies_that_are_blocked_do_not_hold_up_a_synchronisation_of_another_stream)
{
    CUstream idle = blocking_stream();
    set_up();
    struct background_copy call = {.trial = prepare(&bench, TYPED, COPY_UP, (struct manner){0})};
    hold.stream = CU_STREAM_LEGACY;
    hold_until_released(&hold);
    copy_in_background(&call);
    OK(cu.StreamSynchronize(idle));
    CHECK(!hold_has_ended(&hold));
    hold.signals[0] = 1;
    check_background_copy(&call);
}

CASE(copies_that_are_blocked_let_another_stream_capture_work)
{
    CUgraph captured = NULL;
    set_up();
    struct background_copy call = {.trial =
                                       prepare(&bench, TYPED, COPY_UP, in_stream(hold.stream))};
    hold_briefly(&hold);
    copy_in_background(&call);
    OK(cu.StreamBeginCapture(other.stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    OK(kernel_launch(increment, WORD, 1, other.stream));
    OK(cu.StreamEndCapture(other.stream, &captured));
    OK(cu.GraphDestroy(captured));
    check_background_copy(&call);
}

CASE(copies_that_are_blocked_do_not_hold_up_another_contexts_legacy_stream)
{
    CUcontext second = create_context(0);
    struct hold foreign = hold_prepare();
    foreign.stream = CU_STREAM_LEGACY;
    OK(cu.CtxSetCurrent(primary));
    set_up();
    struct background_copy call = {.trial = prepare(&bench, TYPED, COPY_UP, (struct manner){0})};
    hold.stream = CU_STREAM_LEGACY;
    hold_until_released(&hold);
    copy_in_background(&call);
    OK(cu.CtxSetCurrent(second));
    hold_for(&foreign, 0);
    CHECK(!hold_has_ended(&hold));
    hold.signals[0] = 1;
    OK(cu.CtxSetCurrent(primary));
    check_background_copy(&call);
}
