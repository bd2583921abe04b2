#include "interpose/state/snapshot.h"

#include "interpose/state/card_use.h"
#include "interpose/state/history.h"
#include "interpose/state/live.h"
#include "interpose/state/recorder.h"
#include "interpose/state/stream_table.h"
#include "report/call_timer.h"
#include "report/io/log.h"
#include "report/io/output.h"
#include "report/record/outcome.h"
#include "report/record/profile.h"
#include "report/render/summary.h"
#include "report/report.h"

/* One report at a time, and none after the one at exit. A signal handler may exit on top of one. */
static pthread_mutex_t lock = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
static bool finished;

NEEDS_LOCK static bool has_allocated(void)
{
    uint64_t count = state_last_serial();
    for (enum memory_kind kind = 0; kind < ALL_KIND_COUNT; kind++)
        count += call_timer_allocations(kind);
    return count > 0;
}

bool snapshot_has_no_allocation(void)
{
    if (!state_lock_or_give_up())
        return false;
    bool none = !has_allocated() && !state.stopped;
    state_unlock();
    return none;
}

NEEDS_LOCK static void find_gaps(const struct report *report)
{
    if (state.stopped)
        outcome_note_gap(GAP_BYPASSED);
    if (report->groups.incomplete && report->at_exit)
        outcome_note_gap(GAP_UNRECORDED);
    /* The exit handler that inspects the blocks gives up on the lock, as a report does. */
    if (report->at_exit && context_first() && !state.exiting)
        outcome_note_gap(GAP_NOT_INSPECTED);
}

/* False if the lock cannot be had. */
WITHOUT_LOCK static bool take(struct report *report)
{
    static struct account memories[MEMORY_COUNT];
    if (!state_lock_or_give_up())
        return false;
    report->memories = memories;
    FOR_EACH_ACCOUNT (account)
        if (account->stats.allocations > 0)
            memories[report->memory_count++] = *account;
    report->streams = stream_table_stats;
    for (enum memory_kind kind = 0; kind < ALL_KIND_COUNT; kind++)
        report->calls[kind] = call_timer_allocations(kind);
    report->has_allocated = has_allocated();
    history_list_lost(&report->groups);
    live_list(&report->groups, report->at_exit ? FATE_LEAKED : FATE_LIVE);
    find_gaps(report);
    state_unlock();
    report->copies = copy_stats_so_far();
    report->incidents = incidents_so_far();
    report->gaps = outcome_lasting_gaps();
    return true;
}

/* A launcher or a forked child has nothing to say, and must not replace another's JSON. */
static bool is_worth_writing(const struct report *report)
{
    return report->has_allocated || report->streams.creations > 0 || report->incidents.count > 0 ||
           copies_in_all(&report->copies).calls > 0 || (report->gaps && settings.exit_code);
}

/* Takes over the record, which may be NULL. */
static void present(struct record *record, profile_text *text)
{
    struct profile profile = {0};
    const char *problem = record ? profile_read(record, &profile) : NULL;
    if (problem)
        log_warning("cannot write the profile: %s", problem);
    else if (record)
        profile_files_present(&profile, text);
    profile_discard(&profile);
}

WITHOUT_LOCK static void write_profile(bool at_exit)
{
    log_begin();
    struct record *record = finished ? NULL : recorder_write(at_exit ? ENDING_EXIT : ENDING_NONE);
    if (record && !at_exit)
        recorder_keep_snapshot(record);
    present(record, summary_log);
    log_end();
}

static bool lock_reports_if_safe(void)
{
    return !state_is_interrupted() && pthread_mutex_lock(&lock) == 0;
}

void snapshot_profile_at_exit(void)
{
    card_use_measure();
    if (!lock_reports_if_safe())
        return;
    write_profile(true);
    /* `check` learns of this process's leaks only from its record. */
    if (!outcome_is_awaited())
        recorder_finish();
    pthread_mutex_unlock(&lock);
}

void snapshot_profile(profile_text *text)
{
    if (!lock_reports_if_safe())
        return;
    log_begin();
    if (!finished)
        present(recorder_write(ENDING_NONE), text);
    log_end();
    pthread_mutex_unlock(&lock);
}

/* False if the records cannot be read. */
WITHOUT_LOCK static bool write_report(struct report *report)
{
    if (!lock_reports_if_safe())
        return false;
    write_profile(report->at_exit);
    bool is_taken = finished || take(report);
    if (!finished && is_taken && is_worth_writing(report)) {
        report_write(report);
        if (report->at_exit && call_timer_is_on)
            call_timer_write(report);
    }
    if (report->at_exit && is_taken)
        recorder_finish();
    finished |= report->at_exit;
    pthread_mutex_unlock(&lock);
    return is_taken;
}

/* A signal handler may be exiting on top of malloc(), which the log needs. */
static void note_missing_report(void)
{
    static const char line[] = "gpupool: not checked: the exit interrupted a CUDA call\n";
    outcome_note_gap(GAP_NO_REPORT);
    if (settings.exit_code && settings.verbosity >= VERBOSITY_WARNINGS)
        output_to_stderr(line, sizeof line - 1);
}

static bool conclude(bool is_reported, bool has_faults)
{
    if (!is_reported && outcome_has_begun())
        note_missing_report();
    if (has_faults)
        outcome_note_fault();
    outcome_finish();
    return has_faults || outcome_lasting_gaps();
}

bool snapshot_report(bool at_exit)
{
    struct report report = {.at_exit = at_exit};
    if (!at_exit)
        card_use_measure();
    bool is_reported = write_report(&report);
    bool has_faults = report_has_faults(&report);
    groups_clear(&report.groups);
    return at_exit ? conclude(is_reported, has_faults) : has_faults;
}

void snapshot_reset(void)
{
    lock = (pthread_mutex_t)PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
}
