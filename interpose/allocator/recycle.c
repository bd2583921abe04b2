#include "interpose/allocator/recycle.h"

#include "interpose/allocator/cache.h"
#include "interpose/allocator/defer.h"
#include "interpose/checks/quarantine.h"
#include "interpose/state/forks.h"

void recycle(struct block *block, struct stack *freed, enum freeing how, bool may_trim)
{
    const struct heap *heap = block_heap(block);
    const struct account *account = heap->account;
    context_id id = heap->context->id;
    struct block_facts facts = ledger_facts_of(block, freed);
    ledger_note_free(&facts, how);
    if (how == FREED_DEFERRED)
        defer_block(block);
    else if (how != FREED)
        pool_withhold(block);
    else if (forks_have_shared(block))
        pool_retire(block);
    else if (!heap->modes.quarantine || !quarantine_admit(block, &facts))
        pool_give(block);
    if (may_trim)
        cache_trim(account, id);
}
