#include "interpose/reclaim/timer.h"

#include "interpose/reclaim/cache.h"
#include "interpose/reclaim/defer.h"
#include "interpose/reclaim/retention.h"
#include "interpose/reclaim/rings.h"
#include "interpose/state/events.h"
#include "interpose/state/listing.h"
#include "pool/policy.h"

enum { TICKS_IN_IDLE_TIME = 4 };

NEEDS_LOCK static bool has_segment_to_age(void)
{
    FOR_EACH_CONTEXT (context)
        for (enum memory_kind kind = 0; kind < KIND_COUNT; kind++)
            if (context->heaps[kind].account->ages && policy_has_fresh(&context->heaps[kind]))
                return true;
    return false;
}

/* A busy GPU or a neighbour may never take the cache, and so must not outlast the main thread. */
bool timer_is_needed(const struct timer *timer, bool main_thread_has_ended)
{
    bool awaits_idleness = settings.idle_release.nanoseconds &&
                           (!timer->has_emptied || timer->activity != events_activity());
    FOR_EACH_ACCOUNT (account)
        if (timer_covers(account) && (awaits_idleness || !main_thread_has_ended))
            return true;
    return has_segment_to_age() || listing_has_mappings() ||
           (rings_can_age() && !main_thread_has_ended);
}

MAY_DROP_LOCK static void tick_heaps(const struct timer *timer, context_id id,
                                     enum memory_kind kind)
{
    struct context *context = context_find(id);
    if (!context || state.exiting)
        return;
    struct account *account = context->heaps[kind].account;
    if (account->ages) {
        const uint64_t *clocks = timer->clocks[memory_number(account->memory)];
        policy_age(&context->heaps[kind], clocks[timer->ticks % TICKS_TO_AGE]);
        defer_settle(id, account, false);
    }
}

MAY_DROP_LOCK static void release_if_idle(struct timer *timer, uint64_t now)
{
    if (timer->activity != events_activity() || !timer->quiet_since) {
        timer->activity = events_activity();
        timer->quiet_since = now;
        timer->has_emptied = false;
    }
    if (timer->has_emptied || now - timer->quiet_since < settings.idle_release.nanoseconds)
        return;
    /* Without context events the GPU never looks idle, and the cache would stay for ever. */
    kind_set waits_for = driver_exports.cuCtxRecordEvent ? NO_KIND : EVERY_KIND;
    state_unlock();
    struct emptied emptied = cache_empty(RELEASE_FOR_IDLENESS, NULL, waits_for);
    state_lock();
    timer->has_emptied = !emptied.was_too_busy || state.stopped;
}

void timer_postpone(struct timer *timer)
{
    uint64_t idle_time = settings.idle_release.nanoseconds;
    uint64_t step = idle_time ? MIN(idle_time / TICKS_IN_IDLE_TIME, TICK) : TICK;
    timer->next_tick = clock_nanoseconds() + step;
}

MAY_DROP_LOCK static void age(const struct timer *timer)
{
    FOR_EACH_CONTEXT_ID (id)
        for (enum memory_kind kind = 0; kind < KIND_COUNT; kind++)
            tick_heaps(timer, id, kind);
    FOR_EACH_ACCOUNT (account)
        if (account->is_in_use && kinds[account->memory.kind].is_kept_by_driver && !state.exiting)
            retention_tick(account);
    rings_age();
}

void timer_tick(struct timer *timer)
{
    uint64_t now = clock_nanoseconds();
    if (now < timer->next_tick)
        return;
    if (timer->ticks > 0)
        age(timer);
    if (settings.idle_release.nanoseconds)
        release_if_idle(timer, now);
    FOR_EACH_ACCOUNT (account)
        timer->clocks[account - state.accounts][timer->ticks % TICKS_TO_AGE] =
            account->budget.clock;
    timer->ticks++;
    timer_postpone(timer);
}
