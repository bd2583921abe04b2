#include "command/programs/noise.h"
#include "command/traces/number.h"
#include "report/record/timeline.h"
#include "tests/unit/unit.h"

static struct sample sample_of(const double *values, size_t count)
{
    struct sample sample = {0};
    for (size_t i = 0; i < count; i++)
        sample_add(&sample, values[i]);
    return sample;
}

static void the_noise_is_welchs_interval(void **state)
{
    (void)state;
    struct sample wide = sample_of((double[]){3, 1, 5, 2, 4}, 5);
    struct sample steady = sample_of((double[]){7, 7}, 2);
    assert_true(wide.mean == 3 && wide.least == 1 && wide.most == 5);
    /* A standard error of 1 with 8 degrees of freedom, and of 0.707 with 4. */
    assert_float_equal(noise_between(&wide, &wide), 2.306F, 0.01F);
    assert_float_equal(noise_between(&wide, &steady), 1.963F, 0.01F);
    assert_true(noise_between(&steady, &steady) == 0);
}

static double random_time(uint64_t *seed, double spread)
{
    double sum = 0;
    for (int i = 0; i < 12; i++) {
        *seed = *seed * 6364136223846793005U + 1442695040888963407U;
        sum += (double)(*seed >> 11) * 0x1p-53;
    }
    return 100 + (sum - 6) * spread;
}

static void chance_rarely_passes_for_a_difference(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (int runs = 2; runs <= 20; runs += 3) {
        int alarms = 0;
        for (int trial = 0; trial < 4000; trial++) {
            struct sample first = {0};
            struct sample second = {0};
            for (int i = 0; i < runs; i++) {
                sample_add(&first, random_time(&seed, 1));
                sample_add(&second, random_time(&seed, 3));
            }
            double noise = noise_between(&first, &second);
            alarms += first.mean - second.mean > noise || second.mean - first.mean > noise;
        }
        assert_in_range(alarms, 40, 240);
    }
}

static void a_timeline_keeps_peaks_however_brief(void **state)
{
    (void)state;
    static struct timeline timeline;
    timeline_add(&timeline, 0, (struct levels){.of = {1}});
    timeline_add(&timeline, 1000, (struct levels){.of = {9}});
    timeline_add(&timeline, 1001, (struct levels){.of = {2}});
    timeline_add(&timeline, 4000, (struct levels){.of = {0, 5}});
    assert_int_equal(timeline.shift, 2);
    assert_int_equal(timeline.last, 1000);
    for (size_t step = 0; step < 1000; step++)
        assert_int_equal(timeline.peaks[step].of[0], step < 250 ? 1 : step == 250 ? 9 : 2);
    assert_int_equal(timeline.peaks[1000].of[1], 5);
}

static void spreadsheets_numbers_are_read_or_named(void **state)
{
    (void)state;
    static const struct {
        const char *text;
        char separator;
        enum number_form form;
        uint64_t value;
    } cases[] = {
        {.text = "", .separator = ',', .form = NUMBER_EXACT, .value = 0},
        {.text = "800000.00", .separator = ',', .form = NUMBER_EXACT, .value = 800000},
        {.text = "800000.000", .separator = ';', .form = NUMBER_EXACT, .value = 800000},
        {.text = "800000,0", .separator = ';', .form = NUMBER_EXACT, .value = 800000},
        {.text = "800,00", .separator = ',', .form = NUMBER_EXACT, .value = 800},
        {.text = "0.000", .separator = ',', .form = NUMBER_EXACT, .value = 0},
        {.text = "8.00000E+05", .separator = ',', .form = NUMBER_EXACT, .value = 800000},
        {.text = "1,024e3", .separator = ';', .form = NUMBER_EXACT, .value = 1024},
        {.text = "800,000", .separator = ',', .form = NUMBER_EXACT, .value = 800000},
        {.text = "800,000.00", .separator = ';', .form = NUMBER_EXACT, .value = 800000},
        {.text = "4.194.304,0", .separator = ';', .form = NUMBER_EXACT, .value = 4194304},
        {.text = "41,94,304", .separator = '\t', .form = NUMBER_EXACT, .value = 4194304},
        {.text = "1.024", .separator = ';', .form = NUMBER_EXACT, .value = 1024},
        {.text = "800\xc2\xa0"
                 "000",
         .separator = ';',
         .form = NUMBER_EXACT,
         .value = 800000},
        {.text = "800'000", .separator = ';', .form = NUMBER_EXACT, .value = 800000},
        {.text = "18446744073709551615",
         .separator = ',',
         .form = NUMBER_EXACT,
         .value = UINT64_MAX},
        {.text = "4.19430E+06", .separator = ',', .form = NUMBER_ROUNDED, .value = 4194300},
        {.text = "8E+05", .separator = ',', .form = NUMBER_ROUNDED, .value = 800000},
        {.text = "800,000", .separator = ';', .form = NUMBER_AMBIGUOUS, .value = 0},
        {.text = "800.000", .separator = ';', .form = NUMBER_AMBIGUOUS, .value = 0},
        {.text = "4.194", .separator = ',', .form = NUMBER_AMBIGUOUS, .value = 0},
    };
    static const char *const invalid[] = {"18446744073709551616",
                                          "1E+30",
                                          "1.5",
                                          "1.2345E+02",
                                          "1E-3",
                                          "1E",
                                          "-1",
                                          "1,2,3",
                                          "1,000,00",
                                          "1 000 MB",
                                          "0x10"};
    uint64_t value = 0;
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        assert_int_equal(number_read(cases[i].text, cases[i].separator, &value), cases[i].form);
        assert_int_equal(value, cases[i].value);
    }
    for (size_t i = 0; i < sizeof invalid / sizeof *invalid; i++)
        assert_int_equal(number_read(invalid[i], ',', &value), NUMBER_INVALID);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(spreadsheets_numbers_are_read_or_named),
        cmocka_unit_test(the_noise_is_welchs_interval),
        cmocka_unit_test(chance_rarely_passes_for_a_difference),
        cmocka_unit_test(a_timeline_keeps_peaks_however_brief),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
