#include "report/report.h"

#include "config/path_pattern.h"
#include "report/advice.h"
#include "report/io/log.h"
#include "report/io/text.h"
#include "report/record/outcome.h"
#include "report/report_json.h"

#include <inttypes.h>
#include <unistd.h>

enum { SIZES_SHOWN = 5, STACKS_SHOWN = 100 };

/* Only where several reports can meet in one log. */
static void print_heading(const struct report *report)
{
    const char *rank = path_pattern_rank();
    if (rank || !report->at_exit)
        log_line(report->at_exit && !report_has_faults(report) ? VERBOSITY_STATS
                                                               : VERBOSITY_WARNINGS,
                 "report of process %d%s%s, %s", getpid(), rank ? ", rank " : "", rank ?: "",
                 report->at_exit ? "at exit" : "still running");
}

static void print_suppressions(const struct suppression *suppression)
{
    for (; suppression; suppression = suppression->next)
        if (suppression->matched.blocks > 0)
            log_line(VERBOSITY_STATS, "suppressed: %s by leak:%s",
                     text_blocks(suppression->matched.bytes, suppression->matched.blocks).chars,
                     suppression->pattern);
}

static void print_suppressed_misuses(void)
{
    for (const struct suppression *at = suppress_misuse_patterns(); at; at = at->next)
        if (at->misuses > 0)
            log_line(VERBOSITY_STATS, "suppressed: %s by misuse:%s",
                     text_count(at->misuses, "misuse").chars, at->pattern);
}

static void print_repeats(const struct incidents *incidents)
{
    for (size_t i = 0; i < incidents->count; i++) {
        const struct incident *incident = &incidents->items[i];
        if (incident->count > 1 && incident_is_misuse(incident))
            log_warning("repeated: the %s at %#" PRIx64 ", %" PRIu64 " times in all",
                        incident_title(incident->kind), incident->address, incident->count);
        else if (incident->count > 1)
            log_warning("repeated: running out of memory for %s, %" PRIu64 " times in all",
                        text_size(incident->block.size).chars, incident->count);
    }
    if (incidents->unlisted > 0)
        log_warning("not shown: %s, from too many places",
                    text_count(incidents->unlisted, "more error").chars);
}

/* One line for each framework and memory. */
static void print_caches(const struct groups *groups)
{
    struct groups sums = {0};
    for (const struct group *at = groups->items; at < groups->items + groups->count; at++)
        if (at->fate == FATE_CACHED)
            groups_add(&sums, (struct group){.fate = FATE_CACHED,
                                             .memory = at->memory,
                                             .blocks = at->blocks,
                                             .bytes = at->bytes,
                                             .framework = at->framework});
    groups_prepare(&sums);
    for (const struct group *sum = sums.items; sum < sums.items + sums.count; sum++)
        log_line(VERBOSITY_STATS, "%s's cache: %s: %s", sum->framework,
                 text_memory(sum->memory).chars, text_blocks(sum->bytes, sum->blocks).chars);
    if (sums.count > 0 && !stack_is_taken_of_allocations())
        log_line(VERBOSITY_STATS, "not checked: whether any of that is the program's own, and "
                                  "leaked; set GPUPOOL_STACKS=16 to tell");
    groups_clear(&sums);
}

static void print_tolerated_sweeps(const struct groups *groups)
{
    struct total swept = groups_total(groups, FATE_SWEPT);
    if (settings.swept != SWEPT_FAIL && swept.blocks > 0)
        log_line(
            VERBOSITY_STATS,
            "swept by a reset: %s, never freed; GPUPOOL_SWEPT=fail lists such blocks as faults",
            text_blocks(swept.bytes, swept.blocks).chars);
}

static struct total count_leaks(const struct groups *groups)
{
    struct total leaked = groups_total(groups, FATE_LEAKED);
    struct total swept =
        settings.swept == SWEPT_FAIL ? groups_total(groups, FATE_SWEPT) : (struct total){0};
    return (struct total){.blocks = leaked.blocks + swept.blocks,
                          .bytes = leaked.bytes + swept.bytes};
}

static void print_shortage(const struct groups *groups)
{
    if (groups->incomplete)
        log_warning("the host ran out of memory, so some blocks are missing from this report");
}

static void print_summary(const struct report *report)
{
    struct total leaked = count_leaks(&report->groups);
    bool shows_where = settings.stacks || profile_is_on();
    print_shortage(&report->groups);
    if (report_has_faults(report))
        log_warning("summary: %s leaked, %s%s", text_blocks(leaked.bytes, leaked.blocks).chars,
                    text_count(report->incidents.misuses, "misuse").chars,
                    shows_where ? "" : "; set GPUPOOL_STACKS=16 to see where");
}

/* Only where they decide the exit status. */
static void print_gaps(unsigned gaps)
{
    for (enum gap gap = 0; settings.exit_code && gap < GAP_COUNT; gap++)
        if (gaps & 1U << gap)
            log_warning("this process was not fully checked: %s", outcome_cause(gap));
}

static void print_statistics(const struct report *report)
{
    for (size_t i = 0; i < report->memory_count; i++)
        stats_print(&report->memories[i], report->at_exit);
    copy_stats_print(&report->copies);
    stats_print_streams(&report->streams);
    stats_print_unpooled(report->unpooled);
    if (report->advice)
        log_line(VERBOSITY_STATS, "little to gain: %s", report->advice);
    if (report->suggestion)
        log_line(VERBOSITY_STATS, "more to gain: %s", report->suggestion);
}

static size_t most_groups_shown(void)
{
    return settings.stacks ? STACKS_SHOWN : SIZES_SHOWN;
}

static void print_leaks(const struct report *report)
{
    groups_print(&report->groups, FATE_LEAKED, "leak", most_groups_shown());
    if (settings.swept == SWEPT_FAIL)
        groups_print(&report->groups, FATE_SWEPT, "swept by a reset", most_groups_shown());
}

/* The unfreed blocks that are no fault. */
static void print_other_blocks(const struct report *report)
{
    groups_print(&report->groups, FATE_LIVE, "live", most_groups_shown());
    print_caches(&report->groups);
    print_tolerated_sweeps(&report->groups);
    if (settings.verbosity >= VERBOSITY_STATS)
        groups_print(&report->groups, FATE_POSSIBLY_FREED, "possibly freed", SIZES_SHOWN);
    print_suppressions(report->suppressions);
}

/* The faults come first, next to the misuses that were printed as they happened. */
static void print(const struct report *report)
{
    /* A profile's summary has just been printed, and says more than figures without stacks do. */
    bool shows_blocks = !profile_is_on() || settings.stacks;
    print_heading(report);
    if (shows_blocks)
        print_leaks(report);
    print_repeats(&report->incidents);
    print_gaps(report->gaps);
    if (!profile_is_on())
        print_statistics(report);
    if (shows_blocks)
        print_other_blocks(report);
    print_suppressed_misuses();
    print_summary(report);
}

static uint64_t count_poolable(const struct report *report, enum memory_kind kind)
{
    uint64_t count = 0;
    for (size_t i = 0; i < report->memory_count; i++)
        if (report->memories[i].memory.kind == kind)
            count += stats_poolable(&report->memories[i].stats);
    return count;
}

void report_write(struct report *report)
{
    log_begin();
    report->suppressions = suppress(&report->groups);
    for (enum memory_kind kind = 0; kind < ALL_KIND_COUNT; kind++)
        report->unpooled[kind] = size_less(report->calls[kind], count_poolable(report, kind));
    report->suggestion = advice_to_gain_more(report);
    report->advice = report->suggestion ? NULL : advice_for(report);
    groups_prepare(&report->groups);
    if (settings.verbosity >= VERBOSITY_WARNINGS)
        print(report);
    /* First, so that a script that waits for the file finds the text complete. */
    log_end();

    log_begin();
    if (settings.json[0])
        report_json_write(report);
    log_end();
}

void report_write_blocks(struct report *report, const char *process)
{
    log_begin();
    report->suppressions = suppress(&report->groups);
    groups_prepare(&report->groups);
    struct total leaked = count_leaks(&report->groups);
    log_warning("%s ended without its exit handlers, and had %s", process,
                leaked.blocks ? "not freed these blocks:" : "no leaks");
    print_leaks(report);
    print_other_blocks(report);
    print_shortage(&report->groups);
    if (leaked.blocks > 0)
        log_warning("summary: %s leaked", text_blocks(leaked.bytes, leaked.blocks).chars);
    log_end();
}

bool report_has_faults(const struct report *report)
{
    return report->incidents.misuses > 0 || count_leaks(&report->groups).blocks > 0;
}
