#include "interpose/state/events.h"

#include "interpose/state/history.h"
#include "report/caches/caches.h"
#include "report/caches/ordered_cache.h"
#include "report/call_timer.h"
#include "report/record/outcome.h"
#include "report/record/profile.h"
#include "report/record/trace.h"
#include "report/stats.h"

static struct {
    uint64_t events, activity;
} counts GUARDED;
RESET_IN_CHILD(counts);

/* Every field is named, or the compiler would first clear the whole event, and slowly. */
struct event event_of(const struct block *block, enum event_type type, struct stack *freed)
{
    return (struct event){.type = type,
                          .block = block_info_of(block, freed),
                          .account = block_account(block),
                          .nanoseconds = 0,
                          .segment = block->segment,
                          .context = block->segment ? NO_CONTEXT : unpooled_of(block)->counted_in};
}

/* Taking a copy lets a hit keep its event in registers, and leave out what only these readers use.
 */
RARE static void tell_recorders(struct event event)
{
    if (settings.trace[0] && event.account)
        trace_note(&event);
    if (profile_is_recorded && !caches_note(&event) && !ordered_cache_note(&event))
        profile_note(&event);
}

void events_emit(const struct event *event)
{
    counts.events++;
    if (event->account) {
        counts.activity += event_is_allocation(event) || event_is_free(event);
        stats_note(event);
    }
    if (event->account && event_is_free(event))
        call_timer_correct_kind(event->block.memory.kind);
    if (settings.trace[0] || profile_is_recorded)
        tell_recorders(*event);
    if (!event_is_allocation(event))
        history_note(event);
}

void events_emit_allocation(struct block *block, enum event_type type, struct stack *stack,
                            uint64_t nanoseconds)
{
    outcome_begin();
    block->stack = stack_retain(stack);
    block->birth = profile_clock();
    struct event event = event_of(block, type, NULL);
    event.nanoseconds = nanoseconds;
    events_emit(&event);
}

uint64_t events_count(void)
{
    return counts.events;
}

uint64_t events_activity(void)
{
    return counts.activity;
}

void events_note_activity(void)
{
    counts.activity++;
}
