#include "interpose/reclaim/available.h"

#include "config/host_memory.h"
#include "interpose/state/claim.h"

static CUresult ask_driver(void *vacant)
{
    size_t total = 0;
    return driver.cuMemGetInfo_v2(vacant, &total);
}

static CUresult ask_kernel(size_t *vacant)
{
    slow_call_begin(NULL);
    *vacant = host_memory_available("");
    slow_call_end(NULL);
    return *vacant == SIZE_MAX ? CUDA_ERROR_NOT_SUPPORTED : CUDA_SUCCESS;
}

RARE void room_measure(struct account *account, context_id id)
{
    struct context *context = context_find(id);
    struct budget *budget = &account->budget;
    if (!context_heaps_in(context, account) || state_bypasses_pool())
        return;
    uint64_t start = clock_nanoseconds();
    account->next_measuring = start + SECOND; /* other threads need not measure meanwhile */
    size_t held = budget_held_jointly(budget);
    size_t vacant = 0;
    CUresult result = budget->card || budget->partner
                          ? claim_run(context, CLAIM_USE, ask_driver, &vacant)
                          : ask_kernel(&vacant);
    account->next_measuring = clock_next_due(start, SECOND);
    if (result != CUDA_SUCCESS)
        return;
    budget->room = vacant + MIN(held, budget_held_jointly(budget));
    FOR_EACH_PARTNER (budget, partner)
        partner->room = budget->room;
}

/* Unlike cuCheckpointProcessGetState(), this call exists on every driver and takes microseconds. */
bool room_is_checkpointed(void)
{
    size_t vacant = 0;
    return state.contexts &&
           claim_run(state.contexts, CLAIM_USE, ask_driver, &vacant) == CUDA_ERROR_OPERATING_SYSTEM;
}

void room_doubt_all(void)
{
    state_lock();
    FOR_EACH_ACCOUNT (account)
        account->next_measuring = 0;
    state_unlock();
}
