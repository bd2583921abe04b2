#include "interpose/reclaim/oom.h"

#include "base/timeouts.h"
#include "interpose/driver/gpu.h"
#include "interpose/reclaim/available.h"
#include "interpose/reclaim/cache.h"
#include "interpose/reclaim/neighbours.h"
#include "interpose/state/primary.h"
#include "interpose/state/process_entry.h"

/* Other threads and processes can refill a cache between an emptying and the next attempt. */
enum { ATTEMPT_LIMIT = 8 };

#define UNKNOWN_BYTES SIZE_MAX

/* When the thread last finished reclaiming, which was before its refused call began. */
static _Thread_local uint64_t reclaimed_at;

static bool names_a_gpu(const struct oom *oom)
{
    return kinds[oom->kind].is_on_gpu && oom->device >= 0 && oom->device < DEVICE_LIMIT;
}

/* A call that names no GPU can need memory on any that the process uses. */
WITHOUT_LOCK static gpu_set gpus_of(const struct oom *oom)
{
    if (names_a_gpu(oom))
        return gpu_set_of(oom->device);
    const struct account *current = cache_current_account();
    state_lock();
    gpu_set gpus = 0;
    for (int device = 0; device < DEVICE_LIMIT; device++) {
        const struct account *account = state_account(memory_of(MEMORY_DEVICE, device));
        if (account == current || account->settings || primary_is_retained(device))
            gpus |= gpu_set_of(device);
    }
    state_unlock();
    return gpus;
}

static bool has_integrated(gpu_set gpus)
{
    FOR_EACH_GPU (gpus, device)
        if (gpu_is_integrated(device))
            return true;
    return false;
}

WITHOUT_LOCK static size_t cached_on(int device)
{
    size_t cached = 0;
    state_lock();
    for (enum memory_kind kind = 0; kind < KIND_COUNT; kind++) {
        const struct budget *budget = &state_account(memory_of(kind, device))->budget;
        cached += budget->card ? size_less(budget->page_bytes, budget->used) : 0;
    }
    state_unlock();
    return roundup(cached, SIZE_PAGE);
}

WITHOUT_LOCK static bool could_fit(const struct oom *oom)
{
    const struct account *current = cache_current_account();
    size_t free_bytes = 0;
    size_t total = 0;
    return !current || (names_a_gpu(oom) && oom->device != current->memory.device) ||
           driver.cuMemGetInfo_v2(&free_bytes, &total) != CUDA_SUCCESS ||
           oom->size <= free_bytes + cached_on(current->memory.device);
}

/*
 * The kinds of memory that are worth a wait. Programs try sizes and launches that are
 * bound to fail, and those must not wait for kernels. Paged memory is evicted by the driver.
 */
WITHOUT_LOCK static kind_set worth_a_wait(const struct oom *oom, CUresult result)
{
    if (!kinds[oom->kind].is_on_gpu)
        return KIND_SET(MEMORY_PINNED);
    if (result != CUDA_ERROR_OUT_OF_MEMORY)
        return KIND_SET(MEMORY_DEVICE);
    return could_fit(oom) ? KIND_SET(MEMORY_DEVICE) | KIND_SET(MEMORY_ARRAY) : NO_KIND;
}

WITHOUT_LOCK static bool empty_own_cache(const struct oom *oom, CUresult result, bool is_one_memory)
{
    /* Host memory needs page tables on every GPU; a GPU's memory competes only with its own. */
    bool is_on_gpu = kinds[oom->kind].is_on_gpu && !is_one_memory;
    const struct account *only =
        is_on_gpu && names_a_gpu(oom) ? state_account(memory_of(oom->kind, oom->device)) : NULL;
    /* Waiting for kernels is the last resort, and only for the memory that ran out. */
    kind_set waits_for = NO_KIND;
    if (oom->attempts > 1)
        waits_for = is_one_memory ? EVERY_KIND : worth_a_wait(oom, result);
    return cache_empty(is_on_gpu ? RELEASE_FOR_GPU_OOM : RELEASE_FOR_HOST_OOM, only, waits_for)
        .has_released;
}

/* The driver's figure for the memory that ran out, where that figure says what fits. */
static size_t free_bytes_for(const struct oom *oom, gpu_set gpus)
{
    const struct account *current = cache_current_account();
    size_t free_bytes = 0;
    size_t total = 0;
    bool is_known = current && gpus == gpu_set_of(current->memory.device) &&
                    kinds[oom->kind].is_on_gpu && !kinds[oom->kind].is_paged &&
                    !has_integrated(gpus) &&
                    driver.cuMemGetInfo_v2(&free_bytes, &total) == CUDA_SUCCESS;
    return is_known ? free_bytes : UNKNOWN_BYTES;
}

/* Such a cache may go back after a wait for kernels, or serve the request itself. */
WITHOUT_LOCK static bool has_cache_left(gpu_set gpus)
{
    bool has_cache = false;
    state_lock();
    FOR_EACH_ACCOUNT (account)
        has_cache |= kinds[account->memory.kind].is_on_gpu &&
                     gpus & gpu_set_of(account->memory.device) &&
                     budget_has_cache(&account->budget);
    state_unlock();
    return has_cache;
}

/*
 * Nothing is known to have been released. Memory can still have come back since the refusal, as
 * from a neighbour that has exited or has emptied its cache for itself, and the driver's figure
 * shows that.
 */
WITHOUT_LOCK static bool may_fit_anyway(struct oom *oom, gpu_set gpus, enum answer answer)
{
    size_t before = oom->free_bytes;
    oom->free_bytes = free_bytes_for(oom, gpus);
    if (oom->free_bytes < oom->size && !has_cache_left(gpus))
        return false;
    bool has_moved = oom->free_bytes != before || before == UNKNOWN_BYTES;
    return !oom->was_in_vain || (answer == ANSWER_EMPTY && has_moved);
}

/* No neighbour's cache can help a request that does not fit beside this process's live blocks. */
WITHOUT_LOCK static bool fits_beside_own_blocks(const struct oom *oom)
{
    if (oom->kind != MEMORY_DEVICE || !names_a_gpu(oom))
        return true;
    state_lock();
    const struct account *account = state_account(memory_of(MEMORY_DEVICE, oom->device));
    bool fits =
        !account->settings || oom->size <= size_less(account->capacity, account->budget.requested);
    state_unlock();
    return fits;
}

/* Each refusal takes the driver milliseconds, so a call is repeated only for a reason. */
WITHOUT_LOCK static bool attempt(struct oom *oom, CUresult result, gpu_set gpus)
{
    uint64_t since = MAX(reclaimed_at, clock_read(REGISTRY_CLOCK) - LONGEST_REFUSAL);
    bool has_released = empty_own_cache(oom, result, has_integrated(gpus));
    bool asks = (!has_released || oom->attempts > 1) && fits_beside_own_blocks(oom);
    enum answer answer = asks ? neighbours_ask(gpus, since) : ANSWER_NONE;
    oom->is_pending = answer == ANSWER_PENDING;
    available_invalidate_all();
    bool is_in_vain = !has_released && answer < ANSWER_GIVEN && process_entry_released_at() < since;
    bool may_help = !is_in_vain || may_fit_anyway(oom, gpus, answer);
    oom->was_in_vain = is_in_vain;
    reclaimed_at = clock_read(REGISTRY_CLOCK);
    return may_help;
}

RARE bool oom_reclaim(struct oom *oom, CUresult result)
{
    /* A launch that cannot get the device's heap says that it is out of resources. */
    bool ran_out =
        result == CUDA_ERROR_OUT_OF_MEMORY || result == CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES;
    if (!ran_out || state_is_interrupted())
        return false;
    gpu_set gpus = gpus_of(oom);
    /* To wait on for an earlier request is no new attempt. */
    if (oom->is_pending && clock_nanoseconds() < oom->deadline) {
        oom->is_pending = neighbours_wait(gpus) == ANSWER_PENDING;
        return true;
    }
    if (++oom->attempts > ATTEMPT_LIMIT)
        return false;
    oom->deadline = oom->deadline ?: clock_nanoseconds() + NEIGHBOUR_WORK_TIMEOUT;
    return attempt(oom, result, gpus);
}
