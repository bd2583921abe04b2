/* gpupool compare: the order of its runs. */
#include "command/common/command.h"
#include "command/launch/child.h"
#include "command/launch/preload.h"
#include "command/launch/program.h"
#include "command/programs/verdict.h"
#include "command/programs/verdict_outputs.h"

#include <unistd.h>

enum { USUAL_RUNS = 5 };

/* Returns the run's seconds, or -1 if it failed or its files could not be copied. */
static double run_and_collect(struct comparison *comparison, enum run_mode mode, unsigned number)
{
    size_t done = (mode != COUNTED) + comparison->stock_time.count + comparison->pooled_time.count;
    if (mode == ZEROED)
        log_to_stderr("one more run, %s", run_mode_name(mode));
    else
        log_to_stderr("run %zu of %u, %s", done + 1, 2 * comparison->runs + 1, run_mode_name(mode));
    struct stamps before = outputs_stamp(&comparison->trials);
    double seconds = trial_run(&comparison->trials, mode, number);
    return seconds >= 0 && outputs_collect(&comparison->trials, &before, mode, number) ? seconds
                                                                                       : -1;
}

static struct tally tally_of(const struct comparison *comparison, enum run_mode mode,
                             unsigned number)
{
    return tally_folder(trial_path(&comparison->trials, mode, number, "reports").chars);
}

/* After a run that failed, there may be too few without the pool to judge its outputs by. */
static bool zeroed_outputs_agree(const struct comparison *comparison)
{
    unsigned stock_runs = (unsigned)comparison->stock_time.count;
    struct judgement judgement;
    for (size_t output = 0; stock_runs >= 2 && output < comparison->output_count; output++)
        if (!outputs_judge(&comparison->trials, output, stock_runs, ZEROED, 1, &judgement) ||
            judgement.outcome == DIFFERENT)
            return false;
    return true;
}

static void try_zeroing(struct comparison *comparison)
{
    comparison->zeroing_fixes = settings.fill != FILL_ZERO && !child_interruption() &&
                                run_and_collect(comparison, ZEROED, 0) >= 0 &&
                                zeroed_outputs_agree(comparison);
}

static bool time_run(struct comparison *comparison, enum run_mode mode, unsigned number)
{
    double seconds = run_and_collect(comparison, mode, number);
    if (seconds < 0 && mode == POOLED) {
        try_zeroing(comparison);
        if (comparison->zeroing_fixes)
            verdict_print_cause(comparison);
    }
    if (seconds < 0)
        return false;
    sample_add(mode == STOCK ? &comparison->stock_time : &comparison->pooled_time, seconds);
    if (mode == POOLED) {
        struct tally tally = tally_of(comparison, mode, number);
        if (tally.all_kinds.peak_held >= comparison->pooled.all_kinds.peak_held)
            comparison->pooled = tally;
    }
    return true;
}

static bool judge_outputs(struct comparison *comparison)
{
    for (size_t output = 0; output < comparison->output_count; output++) {
        struct judgement *judgement = &comparison->outputs[output];
        if (!outputs_judge(&comparison->trials, output, comparison->runs, POOLED, comparison->runs,
                           judgement))
            return false;
        comparison->has_difference |= judgement->outcome == DIFFERENT;
    }
    return true;
}

static bool compare(struct comparison *comparison)
{
    bool takes_preload = program_takes_preload(comparison->trials.command[0]);
    comparison->counted_time = run_and_collect(comparison, COUNTED, 0);
    if (comparison->counted_time < 0)
        return false;
    comparison->counted = tally_of(comparison, COUNTED, 0);
    if (comparison->counted.processes == 0 && comparison->trials.unmeasured.gap_count == 0) {
        trial_show_errors(&comparison->trials, COUNTED, 0);
        return takes_preload && verdict_explain_no_reports(comparison);
    }
    /* The order alternates, so that a machine that warms up or slows down favours neither mode. */
    for (unsigned i = 0; i < comparison->runs; i++)
        if (!time_run(comparison, i % 2 ? POOLED : STOCK, i) ||
            !time_run(comparison, i % 2 ? STOCK : POOLED, i))
            return false;
    if (!judge_outputs(comparison))
        return false;
    if (comparison->has_difference)
        try_zeroing(comparison);
    if (!child_interruption())
        verdict_print(comparison);
    return !comparison->has_difference && !*comparison->trials.lost.name &&
           comparison->trials.unmeasured.gap_count == 0;
}

int verb_compare(const struct arguments *arguments)
{
    static struct comparison comparison = {.runs = USUAL_RUNS, .output_count = 1};
    if (arguments->runs &&
        (!parse_whole(arguments->runs, RUN_LIMIT, &comparison.runs) || comparison.runs < 2)) {
        log_to_stderr("--runs \"%.200s\" is not a number from 2 to %d", arguments->runs, RUN_LIMIT);
        return EXIT_USAGE;
    }
    while (arguments->files[comparison.output_count - 1])
        comparison.output_count++;
    /* The runs' own warnings about these would not be seen. */
    options_read(&settings, environ, log_to_stderr);
    if (!preload_add() || !trials_begin(&comparison.trials, arguments))
        return EXIT_FAILURE;
    bool agreed = compare(&comparison);
    trials_end(&comparison.trials, comparison.has_difference && !child_interruption());
    return agreed ? EXIT_SUCCESS : EXIT_FAILURE;
}
