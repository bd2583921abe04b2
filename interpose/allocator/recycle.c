#include "interpose/allocator/recycle.h"

#include "interpose/checks/quarantine.h"
#include "interpose/reclaim/cache.h"
#include "interpose/reclaim/defer.h"
#include "interpose/reclaim/release.h"
#include "interpose/state/forks.h"

void recycle(struct block *block, struct stack *freed, enum event_type how, bool may_trim)
{
    const struct heap *heap = block_heap(block);
    struct account *account = heap->account;
    bool trims = may_trim && !(heap->modes.evicts_on_misses && !release_waits(heap));
    bool has_stale = trims && policy_has_stale(heap->first);
    context_id id = heap->context->id;
    struct event event = event_of(block, how, freed);
    events_emit(&event);
    if (how == FREED_DEFERRED)
        defer_block(block);
    else if (how != FREED)
        pool_withhold(block);
    else if (forks_have_shared(block))
        pool_retire(block);
    else if (!heap->modes.quarantine || !quarantine_admit(block, event.block))
        pool_give(block);
    if (trims && (has_stale || budget_exceeded(&account->budget)))
        cache_shrink(RELEASE_FOR_FREE, account, id);
}
