/* top's rate for the lines that have no verdict, on made-up histories. */
#include "command/top/recent.h"
#include "tests/unit/unit.h"

static struct space space;
static uint64_t history[HISTORY_LIMIT];

/* A run of 60 steps, with a moment at the start of each, in which nothing is held. */
static void begin_run(uint64_t step)
{
    space.moment_count = 61;
    for (size_t i = 0; i < space.moment_count; i++) {
        space.moments[i] = (struct moment){.start = i * step, .time = i * step};
        history[i] = 0;
    }
}

static void hold_from(size_t step, uint64_t bytes)
{
    for (; step < space.moment_count; step++)
        history[step] = bytes;
}

static long rate(void)
{
    return (long)recent_rate(&space, history);
}

static void a_step_counts_only_while_it_is_recent(void **state)
{
    (void)state;
    begin_run(SECOND);
    hold_from(40, 5000);
    assert_int_equal(rate(), 0);
    hold_from(59, 6000);
    assert_int_equal(rate(), 100);
}

static void a_fall_is_negative(void **state)
{
    (void)state;
    begin_run(SECOND);
    hold_from(0, 5000);
    hold_from(56, 3000);
    assert_int_equal(rate(), -200);
}

static void a_temporary_buffer_has_no_rate(void **state)
{
    (void)state;
    begin_run(SECOND);
    hold_from(0, 5000);
    hold_from(60, 0);
    assert_int_equal(rate(), 0);
    for (size_t i = 0; i <= 60; i++)
        history[i] = i % 3 ? 0 : 5000;
    assert_int_equal(rate(), 0);
}

static void a_long_run_has_a_longer_window(void **state)
{
    (void)state;
    begin_run(64 * SECOND);
    hold_from(59, 24000);
    assert_int_equal(rate(), 100);
}

static void a_process_that_has_just_begun_has_no_rate(void **state)
{
    (void)state;
    begin_run(MILLISECOND);
    hold_from(59, 24000);
    assert_int_equal(rate(), 0);
}

static void an_idle_process_has_no_rate_and_no_recent_memory(void **state)
{
    (void)state;
    begin_run(SECOND);
    history[59] = 5000;
    assert_true(recent_has_memory(&space, history));
    space.moments[60].time = 100 * SECOND;
    assert_int_equal(rate(), 0);
    assert_false(recent_has_memory(&space, history));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_step_counts_only_while_it_is_recent),
        cmocka_unit_test(a_fall_is_negative),
        cmocka_unit_test(a_temporary_buffer_has_no_rate),
        cmocka_unit_test(a_long_run_has_a_longer_window),
        cmocka_unit_test(a_process_that_has_just_begun_has_no_rate),
        cmocka_unit_test(an_idle_process_has_no_rate_and_no_recent_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
