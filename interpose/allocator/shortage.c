#include "interpose/allocator/shortage.h"

#include "interpose/allocator/cache.h"
#include "interpose/allocator/neighbours.h"
#include "interpose/allocator/room.h"
#include "interpose/driver/gpu.h"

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

/* Programs try sizes and launches that are bound to fail, and those must not wait for kernels. */
static bool arrays_could_help(const struct shortage *shortage, CUresult result)
{
    const struct account *current = cache_current_account();
    size_t vacant = 0;
    size_t total = 0;
    if (result != CUDA_ERROR_OUT_OF_MEMORY || !kinds[shortage->kind].is_on_gpu)
        return false;
    if (!current || (names_a_gpu(shortage) && shortage->device != current->memory.device) ||
        driver.cuMemGetInfo_v2(&vacant, &total) != CUDA_SUCCESS)
        return true;
    state_lock();
    const struct budget *arrays =
        &state_account(memory_of(MEMORY_ARRAY, current->memory.device))->budget;
    size_t cached = roundup(arrays->held - arrays->used, SIZE_PAGE);
    state_unlock();
    return shortage->size <= vacant + cached;
}

/* A bit for each kind of memory that is worth a wait. Paged memory is not: the driver evicts it. */
static unsigned worth_a_wait(const struct shortage *shortage, CUresult result)
{
    return 1U << kind_bounded_by(shortage->kind) |
           (arrays_could_help(shortage, result) ? 1U << MEMORY_ARRAY : 0);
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

bool shortage_relieve(struct shortage *shortage, CUresult result)
{
    /* A launch that cannot get the device's heap says that it is out of resources. */
    bool ran_out =
        result == CUDA_ERROR_OUT_OF_MEMORY || result == CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES;
    if (!ran_out || state_is_interrupted() || ++shortage->attempts > ATTEMPT_LIMIT)
        return false;
    gpu_set gpus = gpus_of(shortage);
    bool is_one_memory = has_integrated(gpus);
    bool may_help = empty_own_cache(shortage, result, is_one_memory);
    if (!may_help || shortage->attempts > 1)
        may_help |= neighbours_ask(gpus);
    room_doubt_all();
    /* Even with nothing to release, another thread may have emptied the cache since the failure. */
    return may_help || shortage->attempts == 1;
}
