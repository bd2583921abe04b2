#include "interpose/state/card_use.h"

#include "interpose/driver/current.h"
#include "interpose/driver/nvml.h"
#include "interpose/state/events.h"
#include "report/caches/ordered_cache.h"
#include "report/record/profile.h"

#include <errno.h>
#include <sys/param.h>

NEEDS_LOCK static bool has_context_on(int device)
{
    const struct account *account =
        state_account((struct memory){.kind = MEMORY_DEVICE, .device = device});
    FOR_EACH_CONTEXT (context)
        if (context_heaps_in(context, account))
            return true;
    return false;
}

static size_t held_unused_on(int device)
{
    size_t bytes = 0;
    for (enum memory_kind kind = 0; kind < KIND_COUNT; kind++) {
        const struct budget *budget =
            &state_account((struct memory){.kind = kind, .device = device})->budget;
        if (kinds[kind].is_on_gpu && !kinds[kind].is_paged)
            bytes += size_less(budget->held, budget->requested);
    }
    return bytes;
}

NEEDS_LOCK static uint64_t count_changes(void)
{
    return events_count() + state.index.epoch;
}

/* A figure is dropped if another thread has changed the memory meanwhile, unless it is the last. */
MAY_DROP_LOCK static void measure(int device)
{
    enum { TRIES = 3 };
    for (int tries = TRIES; tries > 0 && has_context_on(device); tries--) {
        uint64_t changes = count_changes();
        state_unlock();
        size_t bytes = nvml_process_use(device).bytes;
        state_lock();
        if (changes != count_changes() && tries > 1)
            continue;
        if (bytes > 0)
            profile_note_card(device, size_less(bytes, held_unused_on(device)));
        return;
    }
}

void card_use_measure(void)
{
    if (!profile_is_on() || !profile_has_begun() || !state_lock_or_give_up())
        return;
    int saved_errno = errno;
    for (int device = 0; device < DEVICE_LIMIT; device++)
        measure(device);
    state_unlock();
    errno = saved_errno;
}

/* The driver's pool keeps all that it could get for a stream-ordered request that then failed. */
static size_t unused_in_default_pool(int device)
{
    CUmemoryPool pool = NULL;
    cuuint64_t reserved = 0;
    cuuint64_t used = 0;
    bool is_known =
        driver.cuDeviceGetDefaultMemPool(&pool, device) == CUDA_SUCCESS &&
        driver.cuMemPoolGetAttribute(pool, CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT, &reserved) ==
            CUDA_SUCCESS &&
        driver.cuMemPoolGetAttribute(pool, CU_MEMPOOL_ATTR_USED_MEM_CURRENT, &used) == CUDA_SUCCESS;
    return is_known ? size_less(reserved, used) : 0;
}

static void ask_driver(struct memory memory, struct card_use *card)
{
    CUdevice current = 0;
    size_t free_bytes = 0;
    size_t total = 0;
    CUstreamCaptureMode mode = current_relax_capture();
    if (driver.cuCtxGetDevice(&current) == CUDA_SUCCESS && current == memory.device &&
        driver.cuMemGetInfo_v2(&free_bytes, &total) == CUDA_SUCCESS) {
        card->free = free_bytes;
        card->total = total;
    }
    if (kinds[memory.kind].is_kept_by_driver)
        card->pool_cache = unused_in_default_pool(memory.device);
    current_restore_capture(mode);
}

/* The driver is asked first: NVML is slow, and a neighbour that has failed too may soon be gone. */
struct card_use card_use_of(struct memory memory, bool asks_nvml)
{
    struct card_use card = {.total = UNKNOWN_BYTES, .free = UNKNOWN_BYTES, .own = UNKNOWN_BYTES};
    if (!kinds[memory.kind].is_on_gpu)
        return card;
    ask_driver(memory, &card);
    struct card_share share = asks_nvml ? nvml_process_use(memory.device) : (struct card_share){0};
    card.own = share.bytes ?: UNKNOWN_BYTES;
    card.neighbour_count = share.neighbour_count;
    card.largest_neighbour = share.largest_neighbour;
    state_lock();
    card.pool_cache = MAX(size_less(card.pool_cache, ordered_cache_bytes(memory.device)),
                          held_unused_on(memory.device));
    if (share.bytes > 0)
        profile_note_card(memory.device, size_less(share.bytes, card.pool_cache));
    state_unlock();
    return card;
}
