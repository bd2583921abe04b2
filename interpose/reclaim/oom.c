#include "interpose/reclaim/oom.h"

#include "interpose/driver/gpu.h"
#include "interpose/reclaim/available.h"
#include "interpose/reclaim/cache.h"
#include "interpose/reclaim/neighbours.h"

/* Other threads and processes can refill a cache between an emptying and the next attempt. */
enum { ATTEMPT_LIMIT = 8 };

static bool names_a_gpu(const struct shortage *shortage)
{
    return kinds[shortage->kind].is_on_gpu && shortage->device >= 0 &&
           shortage->device < DEVICE_LIMIT;
}

/* A call that names no GPU can need memory on any that the process uses. */
static gpu_set gpus_of(const struct shortage *shortage)
{
    if (names_a_gpu(shortage))
        return gpu_set_of(shortage->device);
    const struct account *current = cache_current_account();
    state_lock();
    gpu_set gpus = 0;
    for (int device = 0; device < DEVICE_LIMIT; device++) {
        const struct account *account = state_account(memory_of(MEMORY_DEVICE, device));
        if (account == current || account->settings || state.primaries[device].references > 0)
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

static size_t cached_on(int device)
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

static bool could_fit(const struct shortage *shortage)
{
    const struct account *current = cache_current_account();
    size_t vacant = 0;
    size_t total = 0;
    return !current || (names_a_gpu(shortage) && shortage->device != current->memory.device) ||
           driver.cuMemGetInfo_v2(&vacant, &total) != CUDA_SUCCESS ||
           shortage->size <= vacant + cached_on(current->memory.device);
}

/*
 * A bit for each kind of memory that is worth a wait. Programs try sizes and launches that are
 * bound to fail, and those must not wait for kernels. Paged memory is evicted by the driver.
 */
static unsigned worth_a_wait(const struct shortage *shortage, CUresult result)
{
    if (!kinds[shortage->kind].is_on_gpu)
        return 1U << MEMORY_PINNED;
    if (result != CUDA_ERROR_OUT_OF_MEMORY)
        return 1U << MEMORY_DEVICE;
    return could_fit(shortage) ? 1U << MEMORY_DEVICE | 1U << MEMORY_ARRAY : 0;
}

static bool empty_own_cache(const struct shortage *shortage, CUresult result, bool is_one_memory)
{
    /* Host memory needs page tables on every GPU; a GPU's memory competes only with its own. */
    struct emptying emptying = {.spares_host = kinds[shortage->kind].is_on_gpu && !is_one_memory};
    if (emptying.spares_host && names_a_gpu(shortage))
        emptying.account = state_account(memory_of(shortage->kind, shortage->device));
    /* Waiting for kernels is the last resort, and only for the memory that ran out. */
    if (shortage->attempts > 1)
        emptying.waits_for = is_one_memory ? ~0U : worth_a_wait(shortage, result);
    cache_empty(&emptying);
    return emptying.released;
}

RARE bool shortage_relieve(struct shortage *shortage, CUresult result)
{
    /* A launch that cannot get the device's heap says that it is out of resources. */
    bool ran_out =
        result == CUDA_ERROR_OUT_OF_MEMORY || result == CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES;
    if (!ran_out || state_is_interrupted())
        return false;
    gpu_set gpus = gpus_of(shortage);
    /* To wait on for an earlier request is no new attempt. */
    if (shortage->is_pending && clock_nanoseconds() < shortage->deadline) {
        shortage->is_pending = neighbours_wait(gpus) == ANSWER_PENDING;
        return true;
    }
    if (++shortage->attempts > ATTEMPT_LIMIT)
        return false;
    shortage->deadline = shortage->deadline ?: clock_nanoseconds() + NEIGHBOURS_LONGEST_WAIT;
    bool is_one_memory = has_integrated(gpus);
    bool may_help = empty_own_cache(shortage, result, is_one_memory);
    bool asks = !may_help || shortage->attempts > 1;
    enum answer answer = asks ? neighbours_ask(gpus) : ANSWER_NONE;
    shortage->is_pending = answer == ANSWER_PENDING;
    room_doubt_all();
    /* Even with nothing to release, another thread or process may have done so since the failure.
     */
    bool was_in_vain = shortage->was_in_vain;
    shortage->was_in_vain = !may_help && answer == ANSWER_NONE;
    return !was_in_vain || !shortage->was_in_vain;
}
