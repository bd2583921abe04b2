#include "interpose/state/events.h"

#include "interpose/state/history.h"
#include "report/call_timer.h"
#include "report/record/outcome.h"
#include "report/record/profile.h"
#include "report/record/trace.h"
#include "report/stats.h"

static struct {
    uint64_t events, activity;
} counts GUARDED;
RESET_IN_CHILD(counts);

struct event event_of(const struct block *block, enum event_type type, struct stack *freed)
{
    struct event event = {.type = type, .block = block_info_of(block, freed)};
    if (block->segment)
        event.account = block_heap(block)->account;
    else if (unpooled_of(block)->is_survivor)
        event.account = state_account(event.block.memory);
    return event;
}

NEEDS_LOCK static void tell_pool_readers(const struct event *event)
{
    counts.activity += event_is_allocation(event) || event_is_free(event);
    stats_note(event);
    if (settings.trace[0])
        trace_note(event);
    if (event_is_free(event))
        call_timer_correct_kind(event->block.memory.kind);
}

void events_emit(const struct event *event)
{
    counts.events++;
    if (event->account)
        tell_pool_readers(event);
    if (profile_is_on())
        profile_note(event);
    if (event_is_allocation(event))
        return;
    history_note(event);
    stack_release(event->block.allocated);
}

void events_emit_allocation(struct block *block, enum event_type type, struct stack *stack,
                            uint64_t nanoseconds)
{
    outcome_begin();
    block->stack = stack_retain(stack);
    block->birth = profile_clock();
    struct event event = event_of(block, type, NULL);
    event.nanoseconds = nanoseconds;
    if (block->segment) {
        event.context = block_heap(block)->context->id;
        event.flags = block_heap(block)->flags;
        event.shape = segment_shape(block->segment);
    }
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
