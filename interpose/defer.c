#include "interpose/defer.h"

#include "interpose/state.h"
#include "interpose/wait.h"

#include <utlist.h>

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
    FOR_EACH_HEAP (context, heap)
        pool_settle(&heap->pool, ticket);
}

static CUresult advance(void *data)
{
    const struct poll *poll = data;
    return fences_advance(poll->fences, poll->owner, poll->ticket);
}

/* The context, once no other thread is polling it; or NULL if there is nothing to be done. */
static struct context *await_turn(context_id id)
{
    struct context *context = NULL;
    while ((context = context_find(id)) && context->deferral.pollers > 0) {
        state_wait();
        state_await_teardown();
    }
    return context && has_pending(context) && !state_bypasses_pool() ? context : NULL;
}

/* Recording a fence would invalidate a capture, so a poller counts as a waiter. */
FLAT __attribute__((noinline)) static CUresult poll(struct context *context)
{
    struct deferral *deferral = &context->deferral;
    struct poll poll = {&deferral->fences, context->handle, deferral->tickets};
    deferral->batch_blocks = deferral->batch_bytes = 0;
    deferral->pollers++;
    state.waiters++;
    state_unlock();
    CUresult result = context_run(poll.owner, advance, &poll);
    state_lock();
    settle(context, deferral->fences.passed);
    state_count_down(&deferral->pollers);
    state_count_down(&state.waiters);
    state_await_teardown();
    return result;
}

RARE void defer_poll(context_id id)
{
    struct context *context = await_turn(id);
    if (context)
        poll(context);
}

/* The way without fences. */
static void wait_for_all(const struct context *context)
{
    context_id id = context->id;
    uint64_t ticket = context->deferral.tickets;
    if (wait_for_own_sake(context) == CUDA_SUCCESS)
        settle(context_find(id), ticket);
}

static CUresult await_event(void *event)
{
    return driver.cuEventSynchronize(event);
}

/* Other threads may poll meanwhile: if the event is recorded again, this only takes longer. */
static CUresult wait_for_oldest(const struct context *context)
{
    CUevent event = fences_oldest(&context->deferral.fences);
    CUcontext owner = context->handle;
    if (!event)
        return CUDA_SUCCESS;
    state.waiters++;
    state_unlock();
    CUresult result = context_run(owner, await_event, event);
    state_lock();
    state_count_down(&state.waiters);
    state_await_teardown();
    return result;
}

/* The context of the lowest ID from `least` on that has blocks of the account pending. */
static struct context *next_with_pending(const struct account *account, context_id least)
{
    struct context *next = NULL;
    struct context *context = NULL;
    LL_FOREACH (state.contexts, context)
        FOR_EACH_HEAP (context, heap)
            if (heap->pool.pending && (!account || heap->account == account) &&
                context->id >= least && (!next || context->id < next->id))
                next = context;
    return next;
}

/* An idle context polls for nothing, and would keep the others at the limit. */
static void poll_others(const struct account *account, context_id own)
{
    const struct context *context = NULL;
    for (context_id least = 0; (context = next_with_pending(account, least));) {
        least = context->id + 1;
        if (context->id != own)
            defer_poll(context->id);
    }
}

/* A thread waits at most for its own block, so that others' frees cannot hold it for ever. */
static struct context *must_wait(const struct account *account, context_id id, uint64_t ticket)
{
    struct context *context = await_turn(id);
    bool is_over = account->budget.pending > account->pending_limit;
    return context && is_over && context->deferral.settled < ticket ? context : NULL;
}

RARE static void keep_within_limit(const struct account *account, context_id id, uint64_t ticket)
{
    poll_others(account, id);
    struct context *context = NULL;
    CUresult result = CUDA_SUCCESS;
    for (bool polls = true; !result && (context = must_wait(account, id, ticket)); polls = !polls)
        result = polls ? poll(context) : wait_for_oldest(context);
    if (result != CUDA_SUCCESS && (context = must_wait(account, id, ticket)))
        wait_for_all(context);
}

static bool batch_is_full(const struct heap *heap, size_t more)
{
    const struct deferral *deferral = &heap->context->deferral;
    return deferral->batch_blocks >= BATCH_BLOCKS ||
           deferral->batch_bytes + more > heap->account->pending_limit / BATCHES_IN_LIMIT;
}

void defer_block(struct block *block)
{
    const struct heap *heap = heap_of(block->segment);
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

void defer_drain(const struct account *account, const bool *stop)
{
    const struct context *context = NULL;
    for (context_id least = 0; !(stop && *stop) && (context = next_with_pending(account, least));) {
        least = context->id + 1;
        wait_for_all(context);
    }
}
