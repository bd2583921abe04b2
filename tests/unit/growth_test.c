/* Moments and the verdict on growth, for made-up runs. */
#include "report/analysis/growth.h"
#include "report/record/moments.h"
#include "tests/unit/unit.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { SAMPLES = 4, EVENTS = 3000 };

static struct run {
    struct moments moments;
    struct sample_record *samples[SAMPLES];
} run;
static unsigned seed;

static void begin_run(void)
{
    for (size_t i = 0; i < SAMPLES; i++) {
        free(run.samples[i]);
        run.samples[i] = calloc(1, sizeof *run.samples[i] + MOMENT_LIMIT * sizeof(uint64_t));
    }
    run.moments = (struct moments){0};
}

static void set_level(size_t sample, uint64_t time, uint64_t bytes)
{
    uint64_t old = run.samples[sample]->values[LEFT_BYTES];
    if (bytes != old)
        moments_change(&run.moments, &(struct cached_bytes){0}, run.samples[sample], time,
                       bytes > old ? bytes - old : old - bytes, bytes > old ? 1 : -1);
}

static double chance(void)
{
    return rand_r(&seed) / (RAND_MAX + 1.0);
}

/* The levels after an event. */
static struct state {
    uint64_t time, total, levels[SAMPLES];
} states[EVENTS + 1];

/* The first of the fullest states from `start` until `end`, including the one that held before. */
static const struct state *fullest(uint64_t start, uint64_t end)
{
    const struct state *best = states;
    for (const struct state *at = states + 1; at <= states + EVENTS && at->time < end; at++)
        if (at->time < start || at->total > best->total)
            best = at;
    return best;
}

static void play_random_events(void)
{
    begin_run();
    for (size_t i = 1; i <= EVENTS; i++) {
        struct state *now = &states[i];
        size_t sample = (size_t)(chance() * chance() * SAMPLES);
        *now = now[-1];
        now->time += 1 + (uint64_t)(chance() * (chance() < 0.002 ? 1e9 : 1e6));
        now->total -= now->levels[sample];
        now->levels[sample] = 2 * (uint64_t)(chance() * 1e9) + (1 - now->levels[sample] % 2);
        now->total += now->levels[sample];
        set_level(sample, now->time, now->levels[sample]);
    }
    for (size_t i = 0; i < SAMPLES; i++)
        moments_share(&run.moments, run.samples[i]);
}

static void each_moment_is_the_fullest_instant_of_its_interval(void **unused)
{
    (void)unused;
    for (unsigned round = 1; round <= 20; round++) {
        seed = round;
        play_random_events();
        assert_int_equal(run.moments.count, MOMENT_LIMIT);
        assert_int_equal(run.moments.of[0].start, 0);
        for (size_t i = 0; i < MOMENT_LIMIT; i++) {
            const struct moment *moment = &run.moments.of[i];
            const struct state *expected =
                fullest(moment->start, i + 1 < MOMENT_LIMIT ? moment[1].start : UINT64_MAX);
            assert_int_equal(moment->bytes, expected->total);
            for (size_t sample = 0; sample < SAMPLES; sample++)
                assert_int_equal(run.samples[sample]->history[moment->column],
                                 expected->levels[sample]);
        }
    }
}

static void a_pause_does_not_show_the_peak_before_it(void **unused)
{
    (void)unused;
    begin_run();
    set_level(0, SECOND, MIB);
    set_level(0, SECOND + 1, 7);
    set_level(0, 100 * SECOND, 0);
    const struct moment *pause = &run.moments.of[run.moments.count - 2];
    assert_in_range(pause->start, SECOND, 2 * SECOND);
    assert_int_equal(pause->bytes, 7);
}

/* A line's mebibytes, when so much of the run has passed. */
typedef double shape(double part);

static uint64_t failure_time;

static double rate_of(shape *level, double seconds, bool has_ended)
{
    begin_run();
    for (size_t i = 0; i <= EVENTS; i++) {
        uint64_t time = (uint64_t)(seconds * SECOND * (double)i / EVENTS);
        set_level(0, time, (uint64_t)(level((double)i / EVENTS) * MIB));
        set_level(1, time, (uint64_t)(chance() * 500 * MIB));
    }
    moments_share(&run.moments, run.samples[0]);
    struct space space = {.moment_count = run.moments.count + 1, .failure_time = failure_time};
    uint64_t history[HISTORY_LIMIT];
    for (size_t i = 0; i < run.moments.count; i++) {
        space.moments[i] = run.moments.of[i];
        history[i] = run.samples[0]->history[space.moments[i].column];
    }
    space.moments[run.moments.count].time = (uint64_t)(seconds * SECOND);
    history[run.moments.count] = run.samples[0]->values[LEFT_BYTES];
    return growth_measure(&space, history, has_ended).rate / MIB * seconds;
}

#define SHAPE(name, level)          \
    static double name(double part) \
    {                               \
        return (level) + 0 * part;  \
    }

SHAPE(leak, 100 * part)
SHAPE(leak_on_weights, 5000 + 100 * part)
SHAPE(leak_with_noise, 100 * part + 5 * chance())
SHAPE(leak_after_warm_up, part < 0.1 ? 9000 : 100 * part)
SHAPE(leak_from_half_way, 50 + 100 * fmax(part - 0.5, 0))
SHAPE(leak_in_epochs, 100 * floor(part * 12) / 12)
SHAPE(leak_freed_at_exit, part < 0.96 ? 100 * part : 0)
SHAPE(leak_with_a_pause, 140 * (fmin(part, 0.6) + fmax(part - 0.8, 0)))

SHAPE(constant, 100)
SHAPE(noise, 100 * chance())
SHAPE(warm_up, 100 * fmin(part, 0.7))
SHAPE(long_warm_up, 100 * fmin(part, 0.85))
SHAPE(filling_cache, 100 * (1 - exp(-3 * part)))
SHAPE(largest_batch_so_far, 100 * log(1 + 1000 * part))
SHAPE(emptied_buffer, 100 * fmod(part, 0.34))
SHAPE(few_stages, 100 * floor(part * 4.5))
SHAPE(last_stage, 100 * fmax(part - 0.85, 0))

static void a_leak_has_its_rate(void **unused)
{
    (void)unused;
    shape *const shapes[] = {leak,
                             leak_on_weights,
                             leak_with_noise,
                             leak_in_epochs,
                             leak_after_warm_up,
                             leak_from_half_way,
                             leak_freed_at_exit,
                             leak_with_a_pause};
    for (unsigned round = 1; round <= 50; round++) {
        seed = round;
        for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++)
            assert_in_range(1000 * (double)i + rate_of(shapes[i], round % 2 ? 3 : 3600, true),
                            1000 * i + 80, 1000 * i + 120);
    }
}

static void nothing_else_is_growth(void **unused)
{
    (void)unused;
    shape *const shapes[] = {
        constant,       noise,      warm_up,    filling_cache, largest_batch_so_far,
        emptied_buffer, few_stages, last_stage, long_warm_up};
    for (unsigned round = 1; round <= 200; round++) {
        seed = round;
        for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++)
            assert_int_equal(rate_of(shapes[i], 60, round % 2) > 0 ? i + 1 : 0, 0);
    }
    assert_true(rate_of(leak, 0.5, true) == 0);
    assert_true(rate_of(leak_freed_at_exit, 60, false) == 0);
}

static void a_rise_that_ended_in_a_failure_is_growth(void **unused)
{
    (void)unused;
    failure_time = 43 * SECOND;
    assert_in_range(rate_of(warm_up, 60, true), 80, 120);
    failure_time = 5 * SECOND;
    assert_true(rate_of(warm_up, 60, true) == 0);
}

static void rates_and_times_have_a_fitting_unit(void **unused)
{
    (void)unused;
    assert_string_equal(text_rate(12.5 * MIB).chars, "12.5 MiB/s");
    assert_string_equal(text_rate(MIB / 10.0).chars, "6 MiB/min");
    assert_string_equal(text_rate(1).chars, "3.5 KiB/h");
    assert_string_equal(text_long_duration(45).chars, "45 s");
    assert_string_equal(text_long_duration(750).chars, "12 min");
    assert_string_equal(text_long_duration(9000).chars, "2.5 h");
    assert_string_equal(text_long_duration(1e6).chars, "11 days");
    assert_string_equal(text_long_duration(1e300).chars, "over 100 years");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_moment_is_the_fullest_instant_of_its_interval),
        cmocka_unit_test(a_pause_does_not_show_the_peak_before_it),
        cmocka_unit_test(a_leak_has_its_rate),
        cmocka_unit_test(nothing_else_is_growth),
        cmocka_unit_test(a_rise_that_ended_in_a_failure_is_growth),
        cmocka_unit_test(rates_and_times_have_a_fitting_unit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
