#include "interpose/reclaim/defer.h"

#include "interpose/state/claim.h"
#include "interpose/state/wait.h"

/* A poll costs twice as much as a pair of calls, so one serves a batch of frees. */
enum { BATCH_BLOCKS = 32, BATCHES_IN_LIMIT = 4, POLL_NANOSECONDS = 500 };

struct poll {
    struct fences *fences;
    CUcontext owner;
    uint64_t ticket;
};

bool defer_is_possible(const struct heap *heap)
{
    return driver_exports.cuCtxRecordEvent && !state_bypasses_pool() && heap_peer_count(heap) == 0;
}

static bool has_pending(const struct context *context)
{
    return context->deferral.settled < context->deferral.tickets;
}

static void settle(struct context *context, uint64_t ticket)
{
    if (!context || ticket <= context->deferral.settled)
        return;
    context->deferral.settled = ticket;
    for (enum memory_kind kind = 0; kind < KIND_COUNT; kind++)
        FOR_EACH_HEAP (&context->heaps[kind], heap)
            pool_settle(&heap->pool, ticket);
}

static CUresult advance(void *data)
{
    const struct poll *poll = data;
    return fences_advance(poll->fences, poll->owner, poll->ticket);
}

/* The context, once no other thread is polling it; or NULL if there is nothing to be done. */
MAY_DROP_LOCK static struct context *await_turn(context_id id)
{
    struct context *context = NULL;
    while ((context = context_find(id)) && context->deferral.pollers > 0)
        if (!state_wait())
            return NULL;
    return context && has_pending(context) && !state_bypasses_pool() ? context : NULL;
}

MAY_DROP_LOCK FLAT __attribute__((noinline)) static CUresult poll(struct context *context)
{
    struct deferral *deferral = &context->deferral;
    struct poll poll = {
        .fences = &deferral->fences, .owner = context->handle, .ticket = deferral->tickets};
    deferral->batch_blocks = deferral->batch_bytes = 0;
    deferral->pollers++;
    CUresult result = claim_run(context, CLAIM_WAIT, advance, &poll);
    settle(context, deferral->fences.passed);
    state_count_down(&deferral->pollers);
    return result;
}

RARE void defer_poll(context_id id)
{
    struct context *context = await_turn(id);
    if (context)
        poll(context);
}

static void wait_for_all(struct context *context, CUresult (*wait)(struct context *))
{
    uint64_t ticket = context->deferral.tickets;
    if (wait(context) == CUDA_SUCCESS)
        settle(context, ticket);
}

static CUresult await_event(void *event)
{
    return driver.cuEventSynchronize(event);
}

/* Other threads may poll meanwhile: if the event is recorded again, this only takes longer. */
MAY_DROP_LOCK static CUresult wait_for_oldest(struct context *context)
{
    CUevent event = fences_oldest(&context->deferral.fences);
    return event ? claim_run(context, CLAIM_USE, await_event, event) : CUDA_SUCCESS;
}

static bool has_pending_of(struct context *context, const struct account *account)
{
    FOR_EACH_HEAP (context_heaps_in(context, account), heap)
        if (heap->pool.pending)
            return true;
    return false;
}

/* An idle context polls for nothing, and would keep the others at the limit. */
MAY_DROP_LOCK static void poll_others(const struct account *account, context_id own)
{
    FOR_EACH_CONTEXT_ID (id)
        if (id != own)
            defer_settle(id, account, false);
}

/* A thread waits at most for its own block, so that others' frees cannot hold it for ever. */
MAY_DROP_LOCK static struct context *must_wait(const struct account *account, context_id id,
                                               uint64_t ticket)
{
    struct context *context = await_turn(id);
    bool is_over = account->budget.pending > account->pending_limit;
    return context && is_over && context->deferral.settled < ticket ? context : NULL;
}

MAY_DROP_LOCK RARE static void keep_within_limit(const struct account *account, context_id id,
                                                 uint64_t ticket)
{
    poll_others(account, id);
    struct context *context = NULL;
    CUresult result = CUDA_SUCCESS;
    for (bool polls = true; !result && (context = must_wait(account, id, ticket)); polls = !polls)
        result = polls ? poll(context) : wait_for_oldest(context);
    if (result != CUDA_SUCCESS && (context = must_wait(account, id, ticket)))
        wait_for_all(context, wait_without_events);
}

static bool batch_is_full(const struct heap *heap, size_t more)
{
    const struct deferral *deferral = &heap->context->deferral;
    return deferral->batch_blocks >= BATCH_BLOCKS ||
           deferral->batch_bytes + more > heap->account->pending_limit / BATCHES_IN_LIMIT;
}

void defer_block(struct block *block)
{
    const struct heap *heap = block_heap(block);
    const struct account *account = heap->account;
    struct context *context = heap->context;
    struct deferral *deferral = &context->deferral;
    deferral->batch_blocks++;
    deferral->batch_bytes += block->size;
    pool_defer(block, ++deferral->tickets);

    if (account->budget.pending > account->pending_limit)
        keep_within_limit(account, context->id, deferral->tickets);
    else if (batch_is_full(heap, 0) && deferral->pollers == 0 && !state_bypasses_pool())
        poll(context);
}

/*
 * A loop that frees a block and wants it straight back polls every time, unless it has a batch of
 * them to go round. It gets one more each time that such polls have cost as much as a driver call.
 */
RARE bool defer_should_poll(const struct heap *heap, size_t size)
{
    struct deferral *deferral = &heap->context->deferral;
    const struct stats *stats = &heap->account->stats;
    if (!heap->pool.pending)
        return false;
    if (batch_is_full(heap, size))
        return true;
    deferral->early_polls++;
    if (deferral->early_polls * POLL_NANOSECONDS * stats->driver_allocations <
        stats->driver_nanoseconds)
        return true;
    deferral->early_polls = 0;
    return false;
}

bool defer_settle(context_id id, const struct account *account, bool may_wait)
{
    struct context *context = context_find(id);
    if (!has_pending_of(context, account))
        return true;
    if (may_wait)
        wait_for_all(context, wait_for_own_sake);
    else
        defer_poll(id);
    return !has_pending_of(context_find(id), account);
}
