#include "interpose/reclaim/cache.h"

#include "interpose/checks/quarantine.h"
#include "interpose/reclaim/defer.h"
#include "interpose/reclaim/release.h"
#include "interpose/reclaim/retention.h"
#include "interpose/reclaim/rings.h"
#include "interpose/state/closing.h"
#include "interpose/state/launch_gate.h"
#include "interpose/state/wait.h"

/* Other threads wait for the lock while a batch is gathered, and an exit while it is freed. */
enum { BATCH_LIMIT = 1024 };

static const struct release_rule {
    struct goal goal;
    bool may_hold_launches; /* as the driver's own free does, and so it needs no launch gate */
    bool awaits_teardown;   /* of a context, whose cache is about to be free */
    bool spares_host;       /* whose memory is slow to release, and frees none of a GPU's */
    bool continues_at_exit; /* because a call of the program's depends on it */
} rules[] = {
    [RELEASE_FOR_FREE] = {.goal = {.aim = GOAL_TRIM, .stale_quota = STALE_QUOTA_OF_A_FREE},
                          .may_hold_launches = true},
    [RELEASE_FOR_MISS] = {.goal.aim = GOAL_FIT_MISS},
    [RELEASE_FOR_AGE] = {.goal = {.aim = GOAL_TRIM, .stale_quota = SIZE_MAX}},
    [RELEASE_FOR_QUERY] = {.goal.aim = GOAL_EMPTY},
    [RELEASE_FOR_IDLENESS] = {.goal.aim = GOAL_EMPTY},
    [RELEASE_FOR_NEIGHBOUR] = {.goal.aim = GOAL_EMPTY, .awaits_teardown = true},
    [RELEASE_FOR_PAGING] = {.goal.aim = GOAL_EMPTY, .continues_at_exit = true},
    [RELEASE_FOR_GPU_OOM] = {.goal.aim = GOAL_EMPTY,
                             .spares_host = true,
                             .continues_at_exit = true},
    [RELEASE_FOR_HOST_OOM] = {.goal.aim = GOAL_EMPTY, .continues_at_exit = true},
    [RELEASE_FOR_CHECKPOINT] = {.goal.aim = GOAL_EMPTY},
    [RELEASE_FOR_RESTORE] = {.goal.aim = GOAL_EMPTY, .spares_host = true},
    [RELEASE_FOR_TRIM_CALL] = {.goal.aim = GOAL_EMPTY},
};

/* Returning one context's segments of one account, until the goal is met. */
struct shrinking {
    const struct release_rule *rule;
    const struct account *account;
    context_id id;
    struct goal goal;
    bool may_wait; /* without it, a plain free is made only if the GPU is idle */
    struct emptied outcome;
};

static struct shrinking job_for(enum release_reason reason, const struct account *account,
                                context_id id)
{
    const struct release_rule *rule = &rules[reason];
    return (struct shrinking){.rule = rule, .account = account, .id = id, .goal = rule->goal};
}

static bool is_ended_by_exit(const struct shrinking *job)
{
    return state.exiting && !job->rule->continues_at_exit;
}

NEEDS_LOCK static struct segment *choose(struct shrinking *job)
{
    struct heap *first = context_heaps_in(context_find(job->id), job->account);
    if (!first || closing_bars(first->context->handle) || is_ended_by_exit(job))
        return NULL;
    return policy_next_to_release(first, &job->goal);
}

/* Where a release would wait, a batch is one segment, and the GPU is checked before each. */
MAY_DROP_LOCK static struct batch next_batch(struct shrinking *job)
{
    struct goal before = job->goal;
    struct segment *segment = choose(job);
    bool waits = segment && release_waits(heap_of(segment));
    if (waits && !job->may_wait) {
        job->outcome.was_too_busy = wait_is_needed(heap_of(segment)->context);
        job->goal = before;
        segment = job->outcome.was_too_busy ? NULL : choose(job);
    }
    struct batch batch = {0};
    for (; segment; segment = waits || batch.count == BATCH_LIMIT ? NULL : choose(job)) {
        policy_note_release(segment, &job->goal);
        release_add(&batch, segment);
    }
    return batch;
}

/* Returns whether there may be more to release. */
MAY_DROP_LOCK static bool release_next(struct shrinking *job)
{
    struct batch batch = next_batch(job);
    if (batch.count == 0)
        return false;
    bool has_fallback = !release_waits(heap_of(batch.segments));
    bool has_released = release_batch(&batch) == CUDA_SUCCESS;
    job->outcome.has_released |= has_released;
    return has_released || has_fallback;
}

MAY_DROP_LOCK static bool release_next_behind_gate(struct shrinking *job)
{
    struct shrinking trial = *job;
    if (!choose(&trial))
        return false;
    bool is_closed = launch_gate_close();
    bool is_clear = is_closed && !wait_is_needed_for_others(job->id, job->account->memory.kind);
    bool may_have_more = is_clear && release_next(job);
    job->outcome.was_too_busy |= !is_clear;
    if (is_closed)
        launch_gate_open();
    return may_have_more;
}

NEEDS_LOCK static bool needs_gate(const struct shrinking *job)
{
    const struct heap *first = context_heaps_in(context_find(job->id), job->account);
    return first && release_waits(first) && !job->may_wait && !job->rule->may_hold_launches;
}

MAY_DROP_LOCK RARE static void shrink(struct shrinking *job)
{
    /* Enough for all that is cached now, yet finite while other threads keep freeing. */
    for (size_t rounds = state.index.block_count + 1; rounds > 0; rounds--)
        if (!(needs_gate(job) ? release_next_behind_gate(job) : release_next(job)))
            return;
}

RARE void cache_shrink(enum release_reason reason, const struct account *account, context_id id)
{
    struct shrinking job = job_for(reason, account, id);
    shrink(&job);
}

void cache_shrink_for_miss(const struct account *account, context_id id, struct goal goal)
{
    struct shrinking job = job_for(RELEASE_FOR_MISS, account, id);
    job.goal = goal;
    shrink(&job);
}

bool cache_is_full_for(const struct block *block)
{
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
MAY_DROP_LOCK RARE static CUresult wait_with_full_cache(const struct heap *heap, bool *may_trim)
{
    *may_trim = !wait_is_needed(heap->context);
    /* Another thread may have opened the heap's stream meanwhile, where a release is no wait. */
    struct segment *surplus =
        !*may_trim && release_waits(heap) ? cache_choose_for_wait(heap) : NULL;
    struct batch batch = {0};
    if (surplus) {
        policy_note_release(surplus, &rules[RELEASE_FOR_FREE].goal);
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

NEEDS_LOCK static bool is_being_released(context_id id, enum memory_kind kind)
{
    const struct context *context = context_find(id);
    return context && context->releasers[kind] > 0;
}

MAY_DROP_LOCK static void empty_heaps(struct shrinking *job, struct heap *first)
{
    enum memory_kind kind = job->account->memory.kind;
    if (kinds[kind].is_kept_by_driver) {
        job->outcome.has_released = retention_end(first->account);
        return;
    }
    bool may_await_others = job->may_wait || !release_waits(first);
    if ((job->may_wait || job->rule->awaits_teardown) && policy_next_to_release(first, &job->goal))
        job->outcome.has_released = !closing_await_context(job->id);

    bool is_settled = defer_settle(job->id, job->account, job->may_wait);
    shrink(job);
    job->outcome.was_too_busy |= !is_settled;
    /* What other threads are releasing is not free yet. */
    while (may_await_others && is_being_released(job->id, kind) && state_wait())
        job->outcome.has_released = true;
}

static bool covers(const struct shrinking *job, const struct account *only)
{
    struct memory memory = job->account->memory;
    return !is_ended_by_exit(job) && (kinds[memory.kind].is_on_gpu || !job->rule->spares_host) &&
           (!only || memory_competes(memory, only->memory));
}

struct emptied cache_empty(enum release_reason reason, const struct account *only,
                           kind_set waits_for)
{
    struct emptied all = {0};
    if (!state_lock_if_safe())
        return all;
    quarantine_empty(only, NULL);
    FOR_EACH_CONTEXT_ID (id) {
        struct context *context = NULL;
        for (enum memory_kind kind = 0; kind < KIND_COUNT && (context = context_find(id)); kind++) {
            struct shrinking job = job_for(reason, context->heaps[kind].account, id);
            job.may_wait = waits_for & KIND_SET(kind);
            if (covers(&job, only))
                empty_heaps(&job, &context->heaps[kind]);
            if (kind == MEMORY_PINNED && covers(&job, only))
                job.outcome.has_released |= rings_release(id);
            all.has_released |= job.outcome.has_released;
            all.was_too_busy |= job.outcome.was_too_busy;
        }
    }
    state_unlock();
    return all;
}

/* What lies in an arena or a split segment serves the process's own allocations at once. */
bool cache_is_countable(const struct account *account)
{
    return account->budget.returns_at_once ||
           (account->settings && (account->arena || account->options->split));
}

/* The host's cache has a partner only where it lies in an integrated GPU's memory. */
MAY_DROP_LOCK static void empty_if_uncountable(const struct account *account)
{
    const struct budget *budget = &account->budget;
    bool is_on_card = kinds[account->memory.kind].is_on_gpu || budget->partner;
    if (!is_on_card || budget->idle + budget->pending == 0 || account->is_preallocated ||
        cache_is_countable(account))
        return;
    FOR_EACH_CONTEXT_ID (id) {
        defer_settle(id, account, false);
        cache_shrink(RELEASE_FOR_QUERY, account, id);
    }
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
