#include "interpose/cache.h"

#include "interpose/backend.h"
#include "interpose/defer.h"
#include "interpose/ledger.h"
#include "interpose/quarantine.h"
#include "interpose/state.h"

#include <utlist.h>

/* Other threads can refill the cache between an emptying and the next attempt. */
enum { ATTEMPT_LIMIT = 8 };

RARE static struct segment *next_to_trim(struct context *context, const struct account *account)
{
    struct segment *segment = NULL;
    FOR_EACH_HEAP (context, heap)
        if (heap->account == account)
            segment = pool_next_to_trim(&heap->pool, 0, segment);
    return segment;
}

struct release {
    struct account *account;
    struct extent extent;
};

static CUresult free_segment(void *data)
{
    const struct release *release = data;
    return backend_free(release->account, release->extent);
}

/* The record goes first: the driver may hand the address out again before the free returns. */
RARE void cache_release(struct segment *segment)
{
    const struct heap *heap = heap_of(segment);
    struct release release = {heap->account, extent_of(segment)};
    pool_forget(segment);
    if (settings.trace[0])
        ledger_trace(heap->account,
                     (struct trace_row){TRACE_RELEASE, .bytes = release.extent.size});
    context_borrow(heap->context, free_segment, &release);
}

void cache_trim(struct account *account, context_id id)
{
    while (budget_exceeded(&account->budget)) {
        struct context *context = context_find(id);
        struct segment *segment = context ? next_to_trim(context, account) : NULL;
        if (!segment)
            return;
        cache_release(segment);
    }
}

static struct segment *any_idle(const struct account *account)
{
    struct context *context = NULL;
    LL_FOREACH (state.contexts, context)
        FOR_EACH_HEAP (context, heap)
            if (heap->pool.idle && (!account || heap->account == account))
                return heap->pool.idle;
    return NULL;
}

const struct account *cache_current_account(void)
{
    CUdevice device = 0;
    bool known = driver.cuCtxGetDevice(&device) == CUDA_SUCCESS && device < DEVICE_LIMIT;
    return known ? &state.accounts[device] : NULL;
}

size_t cache_size(const struct account *account)
{
    state_enter();
    size_t size = account ? budget_cached(&account->budget) + account->budget.withheld : 0;
    state_unlock();
    return size;
}

bool cache_empty(const struct account *account, const bool *stop)
{
    state_enter();
    quarantine_empty(account);
    defer_drain(account, stop);
    /* Enough for all that is cached now, yet finite while other threads keep freeing. */
    size_t rounds = state.index.block_count;
    bool released = false;
    struct segment *segment = NULL;
    for (; rounds > 0 && !(stop && *stop) && (segment = any_idle(account)); rounds--) {
        cache_release(segment);
        released = true;
    }
    /* What other threads are releasing is not free yet. */
    released |= state.borrowers > 0;
    while (state.borrowers > 0)
        state_wait();
    state_unlock();
    return released;
}

bool cache_made_room(CUresult result, const struct account *account, int *attempts)
{
    if (result != CUDA_ERROR_OUT_OF_MEMORY || ++*attempts > ATTEMPT_LIMIT)
        return false;
    /* Even with nothing to release, another thread may have emptied the cache since the failure. */
    return cache_empty(account, NULL) || *attempts == 1;
}
