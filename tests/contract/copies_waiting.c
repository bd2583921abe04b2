/* What a copy of pageable memory waits for, and how it is ordered. */
#include "tests/contract/copies.h"

#include <string.h>
#include <unistd.h>

/* Many times as long as a copy that did not wait would take. */
enum { HOLD_MILLISECONDS = 30 };

static struct bench bench;
static struct hold hold;

static void set_up(void)
{
    hold = hold_prepare();
    bench = bench_open();
}

static void check_waits(struct trial trial, CUstream busy)
{
    hold.stream = busy;
    hold_for(&hold, HOLD_MILLISECONDS);
    OK(copy_try(&trial.copy));
    CHECK(hold_has_ended(&hold));
    CHECK(trial_has_arrived(&trial));
}

static void check_does_not_wait(struct trial trial, CUstream busy)
{
    hold.stream = busy;
    hold_until_released(&hold);
    OK(copy_try(&trial.copy));
    CHECK(!hold_has_ended(&hold));
    hold_release(&hold);
    CHECK(trial_has_arrived(&trial));
}

static void both_wait(struct manner manner, CUstream busy)
{
    FOR_EACH_DIRECTION (direction)
        check_waits(prepare(&bench, TYPED, direction, manner), busy);
}

static void neither_waits(struct manner manner, CUstream busy)
{
    FOR_EACH_DIRECTION (direction)
        check_does_not_wait(prepare(&bench, TYPED, direction, manner), busy);
}

static struct trial prepare_small(enum copy_direction direction, struct manner manner)
{
    struct trial trial = prepare(&bench, TYPED, direction, manner);
    trial.copy.width = MIB;
    return trial;
}

CASE(copies_up_do_not_wait_when_small_and_asynchronous)
{
    set_up();
    struct trial trial = prepare_small(COPY_UP, in_stream(hold.stream));
    hold_until_released(&hold);
    OK(copy_try(&trial.copy));
    CHECK(!hold_has_ended(&hold));
    memset(bench.host, 0, BUFFER_SIZE);
    hold_release(&hold);
    CHECK(trial_has_reached_device(&trial));
}

CASE(copies_wait_when_small_and_down_or_synchronous)
{
    set_up();
    check_waits(prepare_small(COPY_DOWN, in_stream(hold.stream)), hold.stream);
    FOR_EACH_DIRECTION (direction)
        check_waits(prepare_small(direction, (struct manner){0}), CU_STREAM_LEGACY);
}

CASE(copies_wait_for_their_stream_when_large)
{
    set_up();
    both_wait(in_stream(hold.stream), hold.stream);
}

static void check_rows_wait(enum copy_direction direction)
{
    static const enum form forms[] = {FLAT, SOLID, FLAT_ARRAY, SOLID_ARRAY};
    set_up();
    for (size_t i = 0; i < sizeof forms / sizeof *forms; i++)
        check_waits(prepare(&bench, forms[i], direction, in_stream(hold.stream)), hold.stream);
}

CASE(copies_of_rows_up_wait_for_their_stream)
{
    check_rows_wait(COPY_UP);
}

CASE(copies_of_rows_down_wait_for_their_stream)
{
    check_rows_wait(COPY_DOWN);
}

CASE(copies_do_not_wait_for_another_non_blocking_stream)
{
    set_up();
    neither_waits(in_stream(gpu_stream()), hold.stream);
    neither_waits(in_stream(blocking_stream()), hold.stream);
    neither_waits((struct manner){0}, hold.stream);
    neither_waits((struct manner){.is_per_thread = true}, hold.stream);
}

CASE(copies_of_rows_do_not_wait_for_another_non_blocking_stream)
{
    set_up();
    FOR_EACH_DIRECTION (direction)
        for (enum form form = SOLID; form <= SOLID_ARRAY; form++)
            check_does_not_wait(prepare(&bench, form, direction, (struct manner){0}), hold.stream);
}

CASE(copies_in_the_legacy_stream_wait_for_blocking_streams)
{
    set_up();
    both_wait((struct manner){0}, CU_STREAM_LEGACY);
    both_wait((struct manner){0}, blocking_stream());
    both_wait(in_stream(NULL), blocking_stream());
    both_wait((struct manner){0}, CU_STREAM_PER_THREAD);
}

CASE(copies_in_a_blocking_stream_wait_for_the_legacy_stream_alone)
{
    set_up();
    both_wait(in_stream(blocking_stream()), CU_STREAM_LEGACY);
    neither_waits(in_stream(blocking_stream()), blocking_stream());
}

CASE(copies_in_a_non_blocking_stream_do_not_wait_for_the_legacy_stream)
{
    set_up();
    neither_waits(in_stream(gpu_stream()), CU_STREAM_LEGACY);
}

static void check_per_thread(struct manner manner)
{
    set_up();
    both_wait(manner, CU_STREAM_PER_THREAD);
    both_wait(manner, CU_STREAM_LEGACY);
    neither_waits(manner, blocking_stream());
}

CASE(copies_per_thread_are_in_a_blocking_stream_when_synchronous)
{
    check_per_thread((struct manner){.is_per_thread = true});
}

CASE(copies_per_thread_are_in_a_blocking_stream_when_asynchronous)
{
    check_per_thread((struct manner){.is_async = true, .is_per_thread = true});
}

CASE(copies_up_do_not_overtake_an_earlier_reader)
{
    set_up();
    struct trial trial = prepare(&bench, TYPED, COPY_UP, in_stream(hold.stream));
    hold_for(&hold, HOLD_MILLISECONDS);
    OK(cu.MemcpyDtoHAsync(bench.mirror, bench.device, BUFFER_SIZE, hold.stream));
    OK(copy_try(&trial.copy));
    OK(cu.StreamSynchronize(hold.stream));
    OK(memcmp(bench.mirror, trial.device_before, BUFFER_SIZE));
    CHECK(trial_has_arrived(&trial));
}

CASE(copies_down_see_an_earlier_writer)
{
    set_up();
    struct trial trial = prepare(&bench, TYPED, COPY_DOWN, in_stream(hold.stream));
    trial.device_before++;
    hold_for(&hold, HOLD_MILLISECONDS);
    OK(cu.MemcpyHtoDAsync(bench.device, trial.device_before, BUFFER_SIZE, hold.stream));
    check_copy(&trial);
}

CASE(copies_in_the_legacy_stream_precede_a_blocking_streams_later_work)
{
    CUstream later = blocking_stream();
    set_up();
    struct trial trial = prepare(&bench, TYPED, COPY_UP, (struct manner){0});
    OK(copy_try(&trial.copy));
    trial.copy.is_async = true;
    trial.copy.stream = later;
    CHECK(trial_has_reached_device(&trial));
}

struct look {
    const unsigned char *at, *expected;
    size_t size;
    _Atomic bool has_matched;
};

static void look_slowly(void *argument)
{
    struct look *look = argument;
    usleep(HOLD_MILLISECONDS * 1000);
    look->has_matched = memcmp(look->at, look->expected, look->size) == 0;
}

CASE(copies_follow_an_earlier_host_function)
{
    set_up();
    FOR_EACH_DIRECTION (direction) {
        struct trial trial = prepare(&bench, TYPED, direction, in_stream(hold.stream));
        struct look look = {.at = bench.host, .expected = trial.host_before, .size = BUFFER_SIZE};
        OK(cu.LaunchHostFunc(hold.stream, look_slowly, &look));
        OK(copy_try(&trial.copy));
        CHECK(look.has_matched);
        CHECK(trial_has_arrived(&trial));
    }
}

CASE(copies_precede_a_later_host_function)
{
    set_up();
    struct trial trial = prepare(&bench, TYPED, COPY_UP, in_stream(hold.stream));
    const struct copy *copy = &trial.copy;
    struct look look = {
        .at = bench.host, .expected = trial.host_before + copy->on_host.x, .size = copy->width};
    OK(copy_try(copy));
    OK(cu.MemcpyDtoHAsync(bench.host, copy->device + copy->on_device.x, copy->width, hold.stream));
    OK(cu.LaunchHostFunc(hold.stream, look_slowly, &look));
    OK(cu.StreamSynchronize(hold.stream));
    CHECK(look.has_matched);
}

CASE(copies_that_are_blocked_do_not_hold_up_launches)
{
    struct hold other = hold_prepare();
    set_up();
    FOR_EACH_DIRECTION (direction) {
        struct background_copy call = {
            .trial = prepare(&bench, TYPED, direction, in_stream(hold.stream))};
        hold_until_released(&hold);
        copy_in_background(&call);
        hold_for(&other, 0);
        OK(cu.StreamSynchronize(other.stream));
        CHECK(!hold_has_ended(&hold) && !call.has_returned);
        hold.signals[0] = 1;
        check_background_copy(&call);
    }
}

/* The driver makes the second copy wait for the first, which gpupool need not. */
CASE(copies_arrive_beside_one_that_is_blocked)
{
    struct bench second = bench_open();
    set_up();
    struct background_copy call = {.trial =
                                       prepare(&bench, TYPED, COPY_UP, in_stream(hold.stream))};
    hold_briefly(&hold);
    copy_in_background(&call);
    check_both_directions(&second, TYPED, in_stream(gpu_stream()));
    check_background_copy(&call);
}
