/* Fork, reset, cancellation and exit, during and after copies of pageable memory. */
#include "tests/contract/copies.h"

#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static struct hold hold;
static bool ends_during_the_hold;

static void fork_a_child_that_copies(const struct bench *bench)
{
    int status = 0;
    pid_t child = fork();
    if (child == 0) {
        unsigned char *host = trial_map(BUFFER_SIZE);
        CHECK_EQUAL(cu.MemcpyHtoD(bench->device, host, BUFFER_SIZE), CUDA_ERROR_NOT_INITIALIZED);
        CHECK_EQUAL(cu.MemcpyDtoH(host, bench->device, BUFFER_SIZE), CUDA_ERROR_NOT_INITIALIZED);
        exit(0);
    }
    CHECK_EQUAL(waitpid(child, &status, 0), child);
    OK(status);
}

CASE(copies_that_are_running_survive_a_fork)
{
    struct traffic traffic = {0};
    threads_are_running = true;
    traffic_start(&traffic);
    for (int i = 0; i < 5; i++)
        fork_a_child_that_copies(&traffic.bench);
    traffic_stop(&traffic);
}

static void block_a_copy(struct bench *bench, enum copy_direction direction,
                         struct background_copy *call)
{
    call->trial = prepare(bench, TYPED, direction, in_stream(hold.stream));
    hold_until_released(&hold);
    copy_in_background(call);
}

CASE(copies_that_are_blocked_survive_a_fork)
{
    struct background_copy call = {0};
    threads_are_running = true;
    hold = hold_prepare();
    struct bench bench = bench_open();
    block_a_copy(&bench, COPY_DOWN, &call);
    fork_a_child_that_copies(&bench);
    CHECK(!hold_has_ended(&hold));
    hold.signals[0] = 1;
    check_background_copy(&call);
}

static void check_copies_work(void)
{
    struct bench bench = bench_open();
    check_both_directions(&bench, TYPED, (struct manner){0});
}

CASE(copies_work_after_a_reset)
{
    check_copies_work();
    OK(cu.DevicePrimaryCtxReset(0));
    primary = gpu_use(0);
    check_copies_work();
}

CASE(copies_work_after_another_context_has_been_destroyed)
{
    CUcontext other = create_context(0);
    check_copies_work();
    OK(cu.CtxDestroy(other));
    OK(cu.CtxSetCurrent(primary));
    check_copies_work();
}

CASE(copies_are_no_cancellation_points)
{
    hold = hold_prepare();
    struct bench bench = bench_open();
    FOR_EACH_DIRECTION (direction) {
        struct background_copy call = {0};
        block_a_copy(&bench, direction, &call);
        OK(pthread_cancel(call.thread));
        hold.signals[0] = 1;
        check_background_copy(&call);
    }
    check_both_directions(&bench, TYPED, (struct manner){0});
}

__attribute__((destructor)) static void check_the_hold_at_the_end(void)
{
    CHECK(!ends_during_the_hold || !hold_has_ended(&hold));
}

CASE(copies_that_are_blocked_do_not_hold_up_exit)
{
    static struct background_copy call;
    hold = hold_prepare();
    struct bench bench = bench_open();
    block_a_copy(&bench, COPY_DOWN, &call);
    OK(pthread_detach(call.thread));
    ends_during_the_hold = true;
}

static _Atomic int copies_made;

/* The driver's shutdown is the one error allowed. */
static void *copy_until_the_end(void *argument)
{
    struct copy *copy = argument;
    OK(cu.CtxSetCurrent(primary));
    CUresult result = CUDA_SUCCESS;
    while (result == CUDA_SUCCESS) {
        copy->direction = copies_made++ % 2 ? COPY_UP : COPY_DOWN;
        result = copy_try(copy);
    }
    CHECK_EQUAL(result, CUDA_ERROR_DEINITIALIZED);
    return NULL;
}

CASE(copies_that_are_running_allow_exit)
{
    static struct copy copy;
    struct bench bench = bench_open();
    copy = prepare(&bench, TYPED, COPY_UP, in_stream(gpu_stream())).copy;
    OK(pthread_detach(thread_start(copy_until_the_end, &copy)));
    while (copies_made < 4)
        usleep(300);
}
