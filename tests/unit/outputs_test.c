#include "command/outputs/judge.h"
#include "tests/unit/unit.h"

#include <stdlib.h>
#include <string.h>

enum { RUNS = 3 };

static FILE *file_of(const void *bytes, size_t length)
{
    FILE *file = tmpfile();
    assert_int_equal(fwrite(bytes, 1, length, file), length);
    rewind(file);
    return file;
}

/* The last file is of the run with the pool. */
static struct judgement judge_files(FILE **files, size_t count)
{
    struct judgement judgement = judge(&(struct copies){
        .stock = files, .pooled = files + count - 1, .stock_count = count - 1, .pooled_count = 1});
    for (size_t i = 0; i < count; i++)
        fclose(files[i]);
    return judgement;
}

static struct judgement judge_texts(const char *first, const char *second, const char *pooled)
{
    FILE *files[] = {file_of(first, strlen(first)), file_of(second, strlen(second)),
                     file_of(pooled, strlen(pooled))};
    return judge_files(files, 3);
}

static enum outcome outcome_of(const char *first, const char *second, const char *pooled)
{
    return judge_texts(first, second, pooled).outcome;
}

static void only_the_words_that_vary_are_left_out(void **state)
{
    (void)state;
    const char *first = "[10:00:01.5] pid 71 in /tmp/aXb: sum=42, 3 steps\n";
    const char *second = "[10:00:02.7]  pid 102 in /tmp/Q9z: sum=42, 3 steps\n";
    struct judgement same =
        judge_texts(first, second, "[10:00:03.1] pid 9 in /tmp/ab: sum=42, 3 steps\n");
    assert_int_equal(same.outcome, SAME);
    assert_true(same.coverage.words.compared == 7 && same.coverage.words.all == 9);
    assert_true(same.coverage.numbers.compared == 2 && same.coverage.numbers.all == 3);
    assert_int_equal(outcome_of(first, second, "[10:00:03.1] pid 9 in /tmp/ab: sum=43, 3 steps\n"),
                     DIFFERENT);
    assert_int_equal(outcome_of(first, second, "[10:00:03.1] pid 9 in /tmp/ab: sum=nan, 3 steps\n"),
                     DIFFERENT);
    assert_int_equal(
        outcome_of("a 1\nb 1 5\nb 2 7\n", "a 1\nb 1 5\nb 2 8\n", "a 1\nb 1 6\nb 2 9\n"), DIFFERENT);
}

static void a_steady_timing_that_changes_is_inconclusive(void **state)
{
    (void)state;
    static const char *const pairs[][2] = {
        {"ok 0.33 ms", "ok 0.34 ms"},
        {"ok 1.2ms", "ok 900us"},
        {"ok 1.2 ms", "ok 900 \xc2\xb5s"},
        {"ok 5 seconds", "ok 4 seconds"},
        {"at 0x7f1200000000", "at 0x7f1200200000"},
        {"on 2026-12-24", "on 2026-12-25"},
        {"ok 3.3e-01 s", "ok 3.4e-01 s"},
        {"ok 12.5 GB/s", "ok 13.5 GB/s"},
        {"ok 9.8it/s", "ok 10.1it/s"},
        {"ok 3,629,159 lookups/sec", "ok 937,820 lookups/sec"},
        {"ok [00:03<00:00, 1.5s/it]", "ok [00:02<00:00, 1.2it/s]"},
        {"2026-12-31T23:59:59 ok", "2027-01-01T00:00:00 ok"},
    };
    for (size_t i = 0; i < sizeof pairs / sizeof *pairs; i++) {
        struct judgement judgement = judge_texts(pairs[i][0], pairs[i][0], pairs[i][1]);
        assert_int_equal(judgement.outcome, INCONCLUSIVE);
        assert_string_equal(judgement.difference.pooled_text, pairs[i][1]);
    }
}

static void a_noisy_timing_may_change_its_unit(void **state)
{
    (void)state;
    assert_int_equal(outcome_of("sum 7 in 1.21 ms", "sum 7 in 1.35 ms", "sum 7 in 40 us"), SAME);
    assert_int_equal(outcome_of("Lookups/s: 3,629,159 sum 7", "Lookups/s: 3,629,001 sum 7",
                                "Lookups/s: 937,820 sum 7"),
                     SAME);
}

static bool may_be_timing(const char *stock, const char *pooled)
{
    struct judgement judgement = judge_texts(stock, stock, pooled);
    assert_int_equal(judgement.outcome, DIFFERENT);
    return judgement.may_be_timing;
}

static void a_short_number_without_a_unit_may_be_a_timing(void **state)
{
    (void)state;
    assert_true(may_be_timing("Solve (ms): 3", "Solve (ms): 2"));
    assert_true(may_be_timing("Elapsed = 3.3e-01", "Elapsed = 3.4e-01"));
    assert_true(may_be_timing("Zeit 0.00125", "Zeit 0.00003"));
    assert_false(may_be_timing("sum 0.1234", "sum 0.1235"));
    assert_false(may_be_timing("x -1.5", "x -1.6"));
    assert_false(may_be_timing("x 3", "x nan"));
    assert_false(may_be_timing("crc 0xdeadbeef", "crc 0xdeadbeee"));
    assert_false(may_be_timing("time 3\npassed", "time 2\nfailed"));
}

static void results_beside_timings_may_not(void **state)
{
    (void)state;
    static const char *const pairs[][2] = {
        {"sum 7 in 0.33 ms", "sum 8 in 0.34 ms"},
        {"time 0.3 error 1e-5", "time 0.3 error 1e-4"},
        {"0.3 ms error 1e-5", "0.3 ms error 1e-4"},
        {"time unknown, error 1", "time unknown, error 2"},
        {"r = 1 s = 2", "r = 2 s = 2"},
        {"took 3", "took nan"},
        {"took 3 ms", "took nan ms"},
        {"3 steps", "4 steps"},
        {"wall temperature 3.5", "wall temperature 3.6"},
        {"crc 0xdeadbeef", "crc 0xdeadbeee"},
        {"hash 0x0123456789abcdef", "hash 0x0123456789abcdee"},
        {"x 1.5", "x -1.5"},
        {"1 23", "12 3"},
        {"Runtime check failures: 0", "Runtime check failures: 17"},
        {"Energy at final time: -1.25", "Energy at final time: -1.26"},
        {"converged in 12 cycles", "converged in 500 cycles"},
        {"Lookups: 3,629,159", "Lookups: 3,629,158"},
    };
    for (size_t i = 0; i < sizeof pairs / sizeof *pairs; i++)
        assert_int_equal(outcome_of(pairs[i][0], pairs[i][0], pairs[i][1]), DIFFERENT);
}

static void little_compared_is_inconclusive(void **state)
{
    (void)state;
    assert_int_equal(outcome_of("", "", ""), INCONCLUSIVE);
    assert_int_equal(outcome_of("1 ms", "2 ms", "3 ms"), INCONCLUSIVE);
    assert_int_equal(outcome_of("a long banner\nx 1", "a long banner\nx 2", "a long banner\nx 3"),
                     INCONCLUSIVE);
    assert_int_equal(outcome_of("ok\na b c\n", "ok\nd e\n", "ok\nf\n"), INCONCLUSIVE);
    assert_int_equal(outcome_of("1 on 7\n2 on 8\n3 on 9\n", "1 on 7\n2 on 9\n3 on 8\n",
                                "1 on 8\n2 on 7\n3 on 9\n"),
                     INCONCLUSIVE);
    assert_int_equal(outcome_of("", "", "a"), DIFFERENT);
}

static void a_coarse_figure_in_a_noisy_row_proves_nothing(void **state)
{
    (void)state;
    const char *first = "Copy 3215.7 0.00005 2.71828 64";
    const char *second = "Copy 3301.2 0.00005 2.71828 64";
    struct judgement judgement = judge_texts(first, second, "Copy 2582.2 0.01415 2.71828 64");
    assert_true(judgement.outcome == INCONCLUSIVE && judgement.difference.position == 1);
    assert_int_equal(outcome_of(first, second, "Copy 2582.2 0.00005 2.71829 64"), DIFFERENT);
    assert_int_equal(outcome_of(first, second, "Copy 2582.2 0.00005 2.71828 65"), DIFFERENT);
    assert_int_equal(outcome_of(first, second, "Copy 2582.2 nan 2.71828 64"), DIFFERENT);
    assert_int_equal(
        outcome_of("1798000000.1 loss 0.5", "1798000001.2 loss 0.5", "1798000002.3 loss 0.6"),
        DIFFERENT);
}

static void the_difference_least_easily_explained_is_shown(void **state)
{
    (void)state;
    const char *stock = "0.02 s\nsteps 12\nenergy 1.2345\n";
    assert_int_equal(
        judge_texts(stock, stock, "0.01 s\nsteps 13\nenergy 1.2345\n").difference.position, 2);
    assert_int_equal(
        judge_texts(stock, stock, "0.01 s\nsteps 13\nenergy 7.5\n").difference.position, 3);
}

static void noise_does_not_hide_a_wild_result(void **state)
{
    (void)state;
    const char *first = "epoch 1/3 error 1.01e-07";
    const char *second = "epoch 1/3 error 1.02e-07";
    assert_int_equal(outcome_of(first, second, "epoch 1/3 error 9.03e-07"), INCONCLUSIVE);
    assert_int_equal(outcome_of(first, second, "epoch 1/3 error nan"), DIFFERENT);
    assert_int_equal(outcome_of(first, second, "epoch 1/3 error 3.4e+38"), DIFFERENT);
}

static void a_new_line_shows_among_lines_that_come_and_go(void **state)
{
    (void)state;
    struct judgement judgement =
        judge_texts("wait\nall done\n", "wait\nwait\nall done\n", "wait\nERROR at 5\nall done\n");
    assert_true(judgement.outcome == DIFFERENT && judgement.difference.position == 2);
    assert_string_equal(judgement.difference.pooled_text, "ERROR at 5");
}

/* A solver's first steps are exact, and its later ones noisy. */
static void a_line_that_only_the_pool_loses_is_shown(void **state)
{
    (void)state;
    FILE *files[4];
    for (int run = 0; run < 4; run++) {
        files[run] = tmpfile();
        fprintf(files[run], "tolerance 0.5\nstep 1 %s\nstep 2 0.01%d\nstep 3 0.02%d\n",
                run < 2 ? "0.1" : "99.1", run, run);
        rewind(files[run]);
    }
    struct judgement judgement = judge(
        &(struct copies){.stock = files, .pooled = files + 2, .stock_count = 2, .pooled_count = 2});
    assert_true(judgement.outcome == INCONCLUSIVE && judgement.difference.position == 2);
    for (int run = 0; run < 4; run++)
        fclose(files[run]);
}

enum { BINARY_SIZE = 1024 };

/* Each run has a date of its own at the start. The pooled one also has ones from byte 512. */
static struct judgement judge_binaries(size_t date_length, size_t ones)
{
    FILE *files[RUNS + 1];
    for (int run = 0; run <= RUNS; run++) {
        char bytes[BINARY_SIZE] = {0};
        memset(bytes, run, date_length);
        memset(bytes + BINARY_SIZE / 2, 1, run == RUNS ? ones : 0);
        files[run] = file_of(bytes, sizeof bytes);
    }
    return judge_files(files, RUNS + 1);
}

static void a_binary_is_judged_by_how_much_it_varies(void **state)
{
    (void)state;
    assert_true(judge_binaries(0, 0).is_identical);
    assert_int_equal(judge_binaries(0, 1).outcome, DIFFERENT);
    assert_int_equal(judge_binaries(0, 1).difference.position, 513);
    assert_int_equal(judge_binaries(8, 0).outcome, SAME);
    assert_int_equal(judge_binaries(8, 1).outcome, INCONCLUSIVE);
    assert_int_equal(judge_binaries(8, 200).outcome, DIFFERENT);
    assert_int_equal(judge_binaries(600, 0).outcome, INCONCLUSIVE);
}

enum { LOG_LINES = 40 };

/* Ranks' lines in any order, with a date and with a coarse figure that often agrees by chance. */
static FILE *random_log(unsigned *seed, bool is_shuffled, int wrong_line)
{
    FILE *file = tmpfile();
    int shift = is_shuffled ? rand_r(seed) % LOG_LINES : 0;
    for (int i = 0; i < LOG_LINES; i++) {
        int step = (i + shift) % LOG_LINES;
        fprintf(file, "%d step %d load %d sum %d\n", step % 2 ? rand_r(seed) : 7, step,
                rand_r(seed) % 2, step * step + (step == wrong_line));
    }
    rewind(file);
    return file;
}

static void any_wrong_sum_in_a_noisy_log_is_found(void **state)
{
    (void)state;
    unsigned seed = 1;
    int undecided = 0;
    for (int trial = 0; trial < 200; trial++) {
        bool is_shuffled = trial % 2;
        int wrong_line = trial % 3 ? rand_r(&seed) % LOG_LINES : -1;
        FILE *files[RUNS + 1];
        for (int run = 0; run <= RUNS; run++)
            files[run] = random_log(&seed, is_shuffled, run == RUNS ? wrong_line : -1);
        struct judgement judgement = judge_files(files, RUNS + 1);
        undecided += judgement.outcome == INCONCLUSIVE;
        if (judgement.outcome == INCONCLUSIVE)
            continue;
        assert_int_equal(judgement.outcome, wrong_line < 0 ? SAME : DIFFERENT);
        assert_true(is_shuffled || judgement.difference.position == (uint64_t)(wrong_line + 1));
    }
    assert_in_range(undecided, 0, 10);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_the_words_that_vary_are_left_out),
        cmocka_unit_test(a_steady_timing_that_changes_is_inconclusive),
        cmocka_unit_test(a_noisy_timing_may_change_its_unit),
        cmocka_unit_test(a_short_number_without_a_unit_may_be_a_timing),
        cmocka_unit_test(results_beside_timings_may_not),
        cmocka_unit_test(little_compared_is_inconclusive),
        cmocka_unit_test(a_coarse_figure_in_a_noisy_row_proves_nothing),
        cmocka_unit_test(the_difference_least_easily_explained_is_shown),
        cmocka_unit_test(noise_does_not_hide_a_wild_result),
        cmocka_unit_test(a_new_line_shows_among_lines_that_come_and_go),
        cmocka_unit_test(a_line_that_only_the_pool_loses_is_shown),
        cmocka_unit_test(a_binary_is_judged_by_how_much_it_varies),
        cmocka_unit_test(any_wrong_sum_in_a_noisy_log_is_found),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
