#include "command/programs/verdict.h"

#include "base/clock.h"
#include "command/programs/say.h"
#include "command/programs/verdict_breakdown.h"
#include "command/programs/verdict_calls.h"
#include "command/programs/verdict_copies.h"
#include "command/programs/verdict_outputs.h"
#include "report/io/text.h"

#include <math.h>

static struct text seconds(double value)
{
    struct text text;
    snprintf(text.chars, sizeof text.chars, "%.*f s", value < 10 ? 3 : 1, value);
    return text;
}

static void print_sample(const char *heading, enum run_mode mode, const struct sample *sample)
{
    SAY(heading, "%s %s (mean of %zu runs, from %s to %s)", seconds(sample->mean).chars,
        run_mode_name(mode), sample->count, seconds(sample->least).chars,
        seconds(sample->most).chars);
}

static void print_time(const struct sample *stock, const struct sample *pooled)
{
    double saved = stock->mean - pooled->mean;
    double noise = noise_between(stock, pooled);
    print_sample("Time", STOCK, stock);
    print_sample("", POOLED, pooled);
    if (fabs(saved) <= noise)
        SAY("", "No difference beyond the noise, which is %s.", seconds(noise).chars);
    else if (saved > 0)
        SAY("", "The pool saved %s, give or take %s: %.2f times as fast.", seconds(saved).chars,
            seconds(noise).chars, stock->mean / pooled->mean);
    else
        SAY("", "The pool LOST %s, give or take %s.", seconds(-saved).chars, seconds(noise).chars);
}

static void print_memory(const struct tally *pooled)
{
    const char *heading = "Memory";
    for (size_t kind = 0; kind < KIND_COUNT; kind++) {
        size_t stock = pooled->sum.kinds[kind].peak_stock;
        size_t held = pooled->sum.kinds[kind].peak_held;
        if (held == 0)
            continue;
        SAY(heading, "%s: %s more at the peak (%s without the pool, %s with it).",
            kinds[kind].title, text_size(held - stock).chars, text_size(stock).chars,
            text_size(held).chars);
        heading = "";
    }
    if (pooled->processes > 1)
        SAY("", "Calls, their time and memory are sums over %zu processes.", pooled->processes);
}

static void print_gaps(const struct run_outcome *outcome)
{
    if (outcome->gap_count > 0)
        SAY("Unmeasured", "The calls and the memory of these processes may be missing:");
    for (size_t i = 0; i < outcome->gap_count && i < GAPS_SHOWN; i++)
        SAY("", "  %s.", outcome->gaps[i]);
    if (outcome->gap_count > GAPS_SHOWN)
        SAY("", "  And %zu more.", outcome->gap_count - GAPS_SHOWN);
}

void verdict_print(const struct comparison *comparison)
{
    const struct tally *pooled = &comparison->pooled;
    print_time(&comparison->stock_time, &comparison->pooled_time);
    if (comparison->counted.processes > 0)
        verdict_print_breakdown(&comparison->counted,
                                (uint64_t)(comparison->counted_time * (double)SECOND));
    verdict_print_copies(&comparison->counted, pooled);
    if (both_directions(comparison->counted.all_kinds.calls) > 0) {
        verdict_print_calls(&comparison->counted, pooled,
                            (uint64_t)(comparison->stock_time.mean * (double)SECOND));
        print_memory(pooled);
    }
    print_gaps(&comparison->trials.unmeasured);
    verdict_print_outputs(comparison);
    if (comparison->has_difference)
        verdict_print_cause(comparison);
    if (*pooled->sum.advice)
        SAY("Note", "There is little to gain: %s.", pooled->sum.advice);
    if (*pooled->sum.suggestion)
        SAY("Note", "There is more to gain: %s.", pooled->sum.suggestion);
    if (*comparison->trials.lost.name)
        SAY("Note", "The preload did not take in %s, which loaded CUDA too.",
            comparison->trials.lost.name);
    if (pooled->sum.misuses > 0)
        SAY("Note", "The program misuses CUDA memory; gpupool check shows where.");
}

bool verdict_explain_no_reports(const struct comparison *comparison)
{
    const char *unhooked = comparison->trials.lost.name;
    if (*unhooked)
        printf(
            "The preload did not take: %s loaded CUDA without gpupool. Something that starts it\n"
            "clears or replaces LD_PRELOAD. Put `gpupool run --` directly before it there.\n",
            unhooked);
    else
        puts("The program made no CUDA allocation that gpupool saw, so the pool cannot help.\n"
             "If it does make some, it may run on another host or in a container, where it\n"
             "needs `gpupool run` of its own.");
    return !*unhooked;
}
