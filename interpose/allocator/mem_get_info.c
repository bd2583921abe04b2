#include "interpose/allocator/mem_get_info.h"

#include "base/thread.h"
#include "base/timeouts.h"
#include "interpose/driver/gpu.h"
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

WITHOUT_LOCK static struct reclaimable_total own_reclaimable(CUdevice device, bool is_integrated)
{
    struct reclaimable_total sum = {0};
    if (!state_lock_if_safe())
        return sum;
    struct account *account = state_account(memory_of(MEMORY_DEVICE, device));
    budget_note_query(&account->budget);
    if (account->settings) /* a process that only asks must not replace another's trace */
        TRACE(account, TRACE_QUERY, .bytes = 0);
    sum.bytes = surplus_of(account);
    if (is_integrated)
        sum.bytes += surplus_of(state_account(memory_of(MEMORY_PINNED, device)));
    sum.settles_at = process_entry_current()->settles_at;
    state_unlock();
    return sum;
}

/* `is_settled` is false if a reclaimer moved memory between the driver's figure and the caches'. */
WITHOUT_LOCK static CUresult read_figures(size_t *available, size_t *total, bool *is_settled)
{
    uint64_t start = clock_read(REGISTRY_CLOCK);
    CUresult result = driver.cuMemGetInfo_v2(available, total);
    const struct account *current =
        result == CUDA_SUCCESS && available ? cache_current_account() : NULL;
    *is_settled = true;
    if (!current)
        return result;
    CUdevice device = current->memory.device;
    struct reclaimable_total sum = own_reclaimable(device, gpu_is_integrated(device));
    neighbours_count(device, *total, &sum);
    /* Another thread can cache more between the readings. */
    *available = MIN(*available + sum.bytes, *total);
    *is_settled = sum.settles_at < start || sum.settles_at > start + LONGEST_CREDIBLE_RELEASE;
    return result;
}

CUresult mem_get_info(size_t *available, size_t *total)
{
    size_t own_total = 0;
    total = total ? total : &own_total;
    /* A quota's library that asks in each allocation would otherwise keep the cache empty. */
    bool is_programs = this_thread.claims == 0 && this_thread.backend_calls == 0;
    const struct account *current = is_programs ? cache_current_account() : NULL;
    if (current)
        cache_empty_uncountable(current->memory.device);
    uint64_t deadline = clock_nanoseconds() + RELEASE_TIMEOUT;
    for (bool is_settled = false;; thread_sleep(RELEASE_POLL_PERIOD)) {
        CUresult result = read_figures(available, total, &is_settled);
        /* A library beneath the pool may ask from inside the very release that is awaited. */
        if (is_settled || this_thread.claims > 0 || clock_nanoseconds() > deadline)
            return result;
    }
}
