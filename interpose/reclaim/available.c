#include "interpose/reclaim/available.h"

#include "base/timeouts.h"
#include "config/host_memory.h"
#include "interpose/state/claim.h"

static CUresult ask_driver(void *free_bytes)
{
    size_t total = 0;
    return driver.cuMemGetInfo_v2(free_bytes, &total);
}

MAY_DROP_LOCK static CUresult ask_kernel(size_t *free_bytes)
{
    state_unlock();
    *free_bytes = host_memory_available("");
    state_lock();
    return *free_bytes == SIZE_MAX ? CUDA_ERROR_NOT_SUPPORTED : CUDA_SUCCESS;
}

RARE void available_measure(struct account *account, context_id id)
{
    struct context *context = context_find(id);
    struct budget *budget = &account->budget;
    if (!context_heaps_in(context, account) || state_bypasses_pool())
        return;
    uint64_t start = clock_nanoseconds();
    account->next_measuring =
        start + LONGEST_MEASURING_PERIOD; /* other threads need not measure meanwhile */
    size_t held = budget_held_jointly(budget);
    size_t free_bytes = 0;
    CUresult result = budget->card || budget->partner
                          ? claim_run(context, CLAIM_USE, ask_driver, &free_bytes)
                          : ask_kernel(&free_bytes);
    account->next_measuring = clock_next_due(start, LONGEST_MEASURING_PERIOD);
    if (result != CUDA_SUCCESS)
        return;
    budget->available_bytes = free_bytes + MIN(held, budget_held_jointly(budget));
    FOR_EACH_PARTNER (budget, partner)
        partner->available_bytes = budget->available_bytes;
}

/* Unlike cuCheckpointProcessGetState(), this call exists on every driver and takes microseconds. */
bool available_is_checkpointed(void)
{
    size_t free_bytes = 0;
    return context_first() && claim_run(context_first(), CLAIM_USE, ask_driver, &free_bytes) ==
                                  CUDA_ERROR_OPERATING_SYSTEM;
}

void available_invalidate_all(void)
{
    state_lock();
    FOR_EACH_ACCOUNT (account)
        account->next_measuring = 0;
    state_unlock();
}
