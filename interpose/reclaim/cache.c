#include "interpose/reclaim/cache.h"

#include "interpose/checks/quarantine.h"
#include "interpose/reclaim/defer.h"
#include "interpose/reclaim/release.h"
#include "interpose/reclaim/retention.h"
#include "interpose/state/closing.h"
#include "interpose/state/launch_gate.h"
#include "interpose/state/wait.h"

/* Other threads wait for the lock while a batch is gathered, and an exit while it is freed. */
enum { BATCH_LIMIT = 1024 };

/* Returning one context's segments of one account, until the goal is met. */
struct shrinking {
    context_id id;
    const struct account *account;
    struct goal goal;
    bool may_wait;     /* without it, a plain free is made only if the GPU is idle */
    bool is_in_a_free; /* of the program's, which is allowed to hold up launches */
    bool ends_at_exit;
    bool released, was_too_busy;
};

static struct segment *choose(struct shrinking *job)
{
    struct heap *first = context_heaps_in(context_find(job->id), job->account);
    if (!first || closing_bars(first->context->handle) || (job->ends_at_exit && state.exiting))
        return NULL;
    return policy_next_to_release(first, &job->goal);
}

/* Where a release would wait, a batch is one segment, and the GPU is checked before each. */
static struct batch next_batch(struct shrinking *job)
{
    struct goal before = job->goal;
    struct segment *segment = choose(job);
    bool waits = segment && release_waits(heap_of(segment));
    if (waits && !job->may_wait) {
        job->was_too_busy = wait_is_needed(heap_of(segment)->context);
        job->goal = before;
        segment = job->was_too_busy ? NULL : choose(job);
    }
    struct batch batch = {0};
    for (; segment; segment = waits || batch.count == BATCH_LIMIT ? NULL : choose(job)) {
        policy_note_release(segment, &job->goal);
        release_add(&batch, segment);
    }
    return batch;
}

/* Returns whether there may be more to release. */
static bool release_next(struct shrinking *job)
{
    struct batch batch = next_batch(job);
    if (batch.count == 0)
        return false;
    bool has_fallback = !release_waits(heap_of(batch.segments));
    bool has_released = release_batch(&batch) == CUDA_SUCCESS;
    job->released |= has_released;
    return has_released || has_fallback;
}

static bool release_next_behind_gate(struct shrinking *job)
{
    struct shrinking trial = *job;
    if (!choose(&trial))
        return false;
    bool is_shut = launch_gate_close();
    bool is_clear = is_shut && !wait_is_needed_for_others(job->id, job->account->memory.kind);
    bool may_have_more = is_clear && release_next(job);
    job->was_too_busy |= !is_clear;
    if (is_shut)
        launch_gate_open();
    return may_have_more;
}

static bool needs_gate(const struct shrinking *job)
{
    const struct heap *first = context_heaps_in(context_find(job->id), job->account);
    return first && release_waits(first) && !job->may_wait && !job->is_in_a_free;
}

RARE static void shrink(struct shrinking *job)
{
    /* Enough for all that is cached now, yet finite while other threads keep freeing. */
    for (size_t rounds = state.index.block_count + 1; rounds > 0; rounds--)
        if (!(needs_gate(job) ? release_next_behind_gate(job) : release_next(job)))
            return;
}

RARE void cache_trim(const struct account *account, context_id id)
{
    ASSERT_LOCKED();
    shrink(&(struct shrinking){id, account, GOAL_OF_A_FREE, .is_in_a_free = true,
                               .ends_at_exit = true});
}

void cache_shrink_without_waiting(const struct account *account, context_id id, struct goal goal)
{
    shrink(&(struct shrinking){id, account, goal, .ends_at_exit = true});
}

bool cache_is_full_for(const struct block *block)
{
    ASSERT_LOCKED();
    return release_waits(block_heap(block)) && policy_is_full_for(block);
}

RARE struct segment *cache_choose_for_wait(const struct heap *heap)
{
    return state_bypasses_pool() || heap_peer_count(heap) > 0
               ? NULL
               : policy_only_one_to_trim(heap->first);
}

/*
 * On a busy GPU one release serves as the wait. A second would wait again, for the launches that
 * the first held back. If the driver refuses, the plain wait says whether the free fails too.
 */
RARE static CUresult wait_with_full_cache(const struct heap *heap, bool *may_trim)
{
    *may_trim = !wait_is_needed(heap->context);
    /* Another thread may have opened the heap's stream meanwhile, where a release is no wait. */
    struct segment *surplus =
        !*may_trim && release_waits(heap) ? cache_choose_for_wait(heap) : NULL;
    struct batch batch = {0};
    if (surplus) {
        policy_note_release(surplus, &GOAL_OF_A_FREE);
        release_add(&batch, surplus);
    }
    return surplus && release_batch(&batch) == CUDA_SUCCESS ? CUDA_SUCCESS
                                                            : wait_for_heap(heap, NO_CONTEXT);
}

CUresult cache_wait_for_free(const struct block *block, context_id current, bool *may_trim)
{
    const struct heap *heap = block_heap(block);
    *may_trim = !release_waits(heap);
    bool must_shrink = !*may_trim && (policy_is_full_for(block) || policy_has_stale(heap->first));
    return must_shrink ? wait_with_full_cache(heap, may_trim) : wait_for_heap(heap, current);
}

const struct account *cache_current_account(void)
{
    CUdevice device = 0;
    bool known = driver.cuCtxGetDevice(&device) == CUDA_SUCCESS && device < DEVICE_LIMIT;
    return known ? state_account(memory_of(MEMORY_DEVICE, device)) : NULL;
}

static bool is_being_released(context_id id, enum memory_kind kind)
{
    const struct context *context = context_find(id);
    return context && context->releasers[kind] > 0;
}

static void empty_part(struct emptying *emptying, context_id id, enum memory_kind kind)
{
    struct context *context = context_find(id);
    if (!context || (emptying->ends_at_exit && state.exiting))
        return;
    struct heap *heap = &context->heaps[kind];
    struct account *account = heap->account;
    if (emptying->account && !memory_competes(account->memory, emptying->account->memory))
        return;
    if (kinds[kind].is_kept_by_driver) {
        emptying->released |= retention_end(account);
        return;
    }
    struct shrinking job = {id,
                            account,
                            {.aim = GOAL_EMPTY},
                            .may_wait = emptying->waits_for >> kind & 1,
                            .ends_at_exit = emptying->ends_at_exit};
    bool may_await_others = job.may_wait || !release_waits(heap);
    /* What a closing context has cached is about to be free. */
    if ((job.may_wait || emptying->is_for_neighbour) && policy_next_to_release(heap, &job.goal))
        job.released = !closing_await_context(id);

    emptying->was_too_busy |= !defer_settle(id, account, job.may_wait);
    shrink(&job);
    /* What other threads are releasing is not free yet. */
    while (may_await_others && is_being_released(id, kind) && state_wait())
        job.released = true;
    emptying->released |= job.released;
    emptying->was_too_busy |= job.was_too_busy;
}

void cache_empty(struct emptying *emptying)
{
    if (!state_lock_if_safe())
        return;
    quarantine_empty(emptying->account, NULL);
    FOR_EACH_CONTEXT_ID (id)
        for (enum memory_kind kind = 0; kind < KIND_COUNT; kind++)
            if (kinds[kind].is_on_gpu || !emptying->spares_host)
                empty_part(emptying, id, kind);
    state_unlock();
}

/* What lies in an arena or a split segment serves the process's own allocations at once. */
bool cache_is_countable(const struct account *account)
{
    return account->budget.returns_at_once ||
           (account->settings && (account->arena || account->options->split));
}

/* The host's cache has a partner only where it lies in an integrated GPU's memory. */
static void empty_if_uncountable(const struct account *account)
{
    bool is_on_card = kinds[account->memory.kind].is_on_gpu || account->budget.partner;
    if (is_on_card && account->budget.idle > 0 && !account->is_preallocated &&
        !cache_is_countable(account))
        FOR_EACH_CONTEXT_ID (id)
            cache_shrink_without_waiting(account, id, (struct goal){.aim = GOAL_EMPTY});
}

void cache_empty_uncountable(CUdevice device)
{
    if (!state_lock_if_safe())
        return;
    retention_end(state_account(memory_of(MEMORY_STREAM_ORDERED, device)));
    for (enum memory_kind kind = 0; kind < KIND_COUNT; kind++)
        empty_if_uncountable(state_account(memory_of(kind, device)));
    state_unlock();
}
