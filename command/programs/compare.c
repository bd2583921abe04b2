/* gpupool compare: the order of its runs. */
#include "command/common/command.h"
#include "command/programs/preload.h"
#include "command/programs/program.h"
#include "command/programs/verdict.h"

#include <unistd.h>

enum { USUAL_RUNS = 5, RUN_LIMIT = 100 };

static double run_with_progress(struct comparison *comparison, enum way way, unsigned number)
{
    size_t done = (way != COUNTED) + comparison->stock_time.count + comparison->pooled_time.count;
    log_to_stderr("run %zu of %u, %s", done + 1, 2 * comparison->runs + 1, way_name(way));
    return trial_run(&comparison->trials, way, number);
}

static struct tally tally_of(const struct comparison *comparison, enum way way, unsigned number)
{
    return tally_folder(trial_path(&comparison->trials, way, number, "reports").chars);
}

static bool time_run(struct comparison *comparison, enum way way, unsigned number)
{
    double seconds = run_with_progress(comparison, way, number);
    if (seconds < 0)
        return false;
    sample_add(way == STOCK ? &comparison->stock_time : &comparison->pooled_time, seconds);
    if (way == POOLED) {
        struct tally tally = tally_of(comparison, way, number);
        if (tally.all_kinds.peak_held >= comparison->pooled.all_kinds.peak_held)
            comparison->pooled = tally;
    }
    return true;
}

static bool compare(struct comparison *comparison)
{
    bool takes_preload = program_takes_preload(comparison->trials.command[0]);
    if (run_with_progress(comparison, COUNTED, 0) < 0)
        return false;
    comparison->counted = tally_of(comparison, COUNTED, 0);
    if (comparison->counted.processes == 0) {
        trial_show_errors(&comparison->trials, COUNTED, 0);
        return takes_preload && verdict_explain_silence(comparison);
    }
    /* Each goes first in turn, so that a machine that warms up or slows down favours neither. */
    for (unsigned i = 0; i < comparison->runs; i++)
        if (!time_run(comparison, i % 2 ? POOLED : STOCK, i) ||
            !time_run(comparison, i % 2 ? STOCK : POOLED, i))
            return false;
    if (!outputs_compare(&comparison->trials, comparison->runs, &comparison->outputs))
        return false;
    verdict_print(comparison);
    return !outputs_differ(&comparison->outputs) && !*comparison->trials.lost.name;
}

int verb_compare(const struct arguments *arguments)
{
    static struct comparison comparison = {.runs = USUAL_RUNS};
    if (arguments->runs &&
        (!parse_whole(arguments->runs, RUN_LIMIT, &comparison.runs) || comparison.runs < 2)) {
        log_to_stderr("--runs \"%.200s\" is not a number from 2 to %d", arguments->runs, RUN_LIMIT);
        return EXIT_USAGE;
    }
    /* The runs' own warnings about these would not be seen. */
    options_read(&settings, environ, log_to_stderr);
    if (!preload_add() || !trials_begin(&comparison.trials, arguments->operands))
        return EXIT_FAILURE;
    bool agreed = compare(&comparison);
    trials_end(&comparison.trials, outputs_differ(&comparison.outputs));
    return agreed ? EXIT_SUCCESS : EXIT_FAILURE;
}
