#include "interpose/state/snapshot.h"

#include "interpose/state/card_use.h"
#include "interpose/state/unpooled.h"
#include "report/meter.h"
#include "report/places.h"
#include "report/profile/files.h"
#include "report/report.h"

/* One report at a time, and none after the one at exit. A signal handler may exit on top of one. */
static pthread_mutex_t lock = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
static bool finished;

static bool has_allocated(void)
{
    ASSERT_LOCKED();
    uint64_t count = state.index.last_serial;
    FOR_EACH_ACCOUNT (account)
        count += account->stats.allocations;
    for (size_t kind = 0; kind < COUNTED_KINDS; kind++)
        count += state.counted[kind];
    return count > 0;
}

bool snapshot_has_no_allocation(void)
{
    if (!state_enter_or_give_up())
        return false;
    bool none = !has_allocated() && !state.stopped;
    state_unlock();
    return none;
}

static bool take(struct report *report)
{
    static struct account memories[MEMORY_COUNT];
    if (!state_enter_or_give_up())
        return false;
    report->memories = memories;
    FOR_EACH_ACCOUNT (account)
        if (account->stats.allocations > 0)
            memories[report->memory_count++] = *account;
    report->streams = state.stream_stats;
    for (size_t kind = 0; kind < COUNTED_KINDS; kind++)
        report->counted[kind] = state.counted[kind];
    bool allocated = has_allocated();
    enum fate fate = report->at_exit ? FATE_LEAKED : FATE_LIVE;
    ledger_list_unfreed(&report->groups, fate);
    unpooled_list(&report->groups, fate);
    state_unlock();
    report->incidents = incidents_so_far();
    /* A launcher or a forked child has nothing to say, and must not replace another's JSON. */
    return allocated || report->streams.creations > 0 || report->incidents.count > 0;
}

static void write_profile(bool at_exit, bool with_summary)
{
    struct profile profile = {.at_exit = at_exit};
    if (finished || !profile_has_begun() || !state_enter_or_give_up())
        return;
    bool taken = profile_copy(&profile);
    state_unlock();
    if (taken)
        profile_files_write(&profile, with_summary);
    profile_discard(&profile);
}

static bool take_turn(bool at_exit)
{
    if (state_is_interrupted() || pthread_mutex_lock(&lock) != 0)
        return false;
    if (at_exit)
        places_allow_one_more_reading();
    return true;
}

void snapshot_profile(bool at_exit)
{
    card_use_measure();
    if (!take_turn(at_exit))
        return;
    write_profile(at_exit, at_exit);
    pthread_mutex_unlock(&lock);
}

bool snapshot_report(bool at_exit)
{
    struct report report = {.at_exit = at_exit};
    if (!at_exit)
        card_use_measure();
    if (!take_turn(at_exit))
        return false;
    write_profile(at_exit, true);
    bool taken = !finished && take(&report);
    if (taken)
        report_write(&report);
    if (taken && at_exit && meter_is_on)
        meter_write(&report);
    finished |= at_exit;
    pthread_mutex_unlock(&lock);

    bool has_faults = taken && report_has_faults(&report);
    groups_clear(&report.groups);
    return has_faults;
}

void snapshot_reset(void)
{
    lock = (pthread_mutex_t)PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
}
