#include "interpose/allocator/mem_get_info.h"

#include "base/thread.h"
#include "base/timeouts.h"
#include "interpose/reclaim/cache.h"
#include "interpose/reclaim/neighbours.h"
#include "interpose/state/process_entry.h"
#include "report/record/trace.h"

/* What the driver counts as used, although an allocation could have it at once. */
NEEDS_LOCK static size_t surplus_of(const struct account *account)
{
    const struct budget *budget = &account->budget;
    if (!cache_is_countable(account))
        return 0;
    return account->arena || account->options->split ? budget->held - budget->used
                                                     : budget_returnable(budget);
}

/* The pinned cache shares a device cache's bounds only on an integrated GPU. */
NEEDS_LOCK static size_t pinned_surplus_in(const struct account *account)
{
    const struct account *pinned = state_account(memory_of(MEMORY_PINNED, account->memory.device));
    FOR_EACH_PARTNER (&account->budget, partner)
        if (partner == &pinned->budget)
            return surplus_of(pinned);
    return 0;
}

NEEDS_LOCK static struct reclaimable_total own_reclaimable(CUdevice device)
{
    struct account *account = state_account(memory_of(MEMORY_DEVICE, device));
    budget_note_query(&account->budget);
    if (account->settings) /* a process that only asks must not replace another's trace */
        TRACE(account, TRACE_QUERY, .bytes = 0);
    return (struct reclaimable_total){.bytes = surplus_of(account) + pinned_surplus_in(account),
                                      .settles_at = process_entry_current()->settles_at};
}

/* `is_settled` is false if a reclaimer moved memory between the driver's figure and the caches'. */
WITHOUT_LOCK static CUresult read_figures(CUdevice device, size_t *available, size_t *total,
                                          bool *is_settled)
{
    uint64_t start = clock_read(REGISTRY_CLOCK);
    CUresult result = driver.cuMemGetInfo_v2(available, total);
    *is_settled = true;
    if (result != CUDA_SUCCESS || !available || !state_lock_if_safe())
        return result;
    struct reclaimable_total sum = own_reclaimable(device);
    struct asker asker = neighbours_asker(device);
    state_unlock();
    neighbours_count(&asker, *available, *total, &sum);
    /* Another thread can cache more between the readings. */
    *available = MIN(*available + sum.bytes, *total);
    *is_settled = sum.settles_at < start || sum.settles_at > start + LONGEST_CREDIBLE_RELEASE;
    return result;
}

CUresult mem_get_info(size_t *available, size_t *total)
{
    const struct account *current = cache_current_account();
    if (!current)
        return driver.cuMemGetInfo_v2(available, total);
    size_t own_total = 0;
    total = total ? total : &own_total;
    /* A quota's library that asks in each allocation would otherwise keep the cache empty. */
    if (this_thread.claims == 0 && this_thread.backend_calls == 0)
        cache_empty_uncountable(current->memory.device);
    for (uint64_t deadline = 0;; thread_sleep(RELEASE_POLL_PERIOD)) {
        bool is_settled = false;
        CUresult result = read_figures(current->memory.device, available, total, &is_settled);
        /* A library beneath the pool may ask from inside the very release that is awaited. */
        if (is_settled || this_thread.claims > 0)
            return result;
        deadline = deadline ?: clock_nanoseconds() + RELEASE_TIMEOUT;
        if (clock_nanoseconds() > deadline)
            return result;
    }
}
