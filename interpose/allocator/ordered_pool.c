#include "interpose/allocator/ordered_pool.h"

#include "base/hash.h"
#include "interpose/reclaim/cache.h"
#include "interpose/reclaim/retention.h"

enum { RECENT_COUNT = 4 };

static _Thread_local struct recent {
    struct pool_key key;
    struct ordered_pool pool;
} recents[RECENT_COUNT];

static struct recent *place_for(const struct pool_key *key)
{
    return &recents[hash_append((uintptr_t)key->named, (uintptr_t)key->stream) % RECENT_COUNT];
}

struct ordered_pool ordered_pool_recall(const struct pool_key *key)
{
    const struct recent *recent = place_for(key);
    bool is_same = recent->key.epoch == key->epoch && recent->key.context == key->context &&
                   recent->key.stream == key->stream && recent->key.named == key->named;
    return is_same ? recent->pool : (struct ordered_pool){0};
}

static struct ordered_pool ask_driver(uint64_t address)
{
    CUpointer_attribute attributes[] = {CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE,
                                        CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
                                        CU_POINTER_ATTRIBUTE_MEMORY_TYPE};
    CUmemoryPool handle = NULL;
    int device = 0;
    unsigned type = 0;
    driver.cuPointerGetAttributes(3, attributes, (void *[]){&handle, &device, &type}, address);
    const struct account *current = cache_current_account();
    return (struct ordered_pool){
        .handle = handle,
        .memory =
            memory_of(type == CU_MEMORYTYPE_HOST ? MEMORY_PINNED : MEMORY_STREAM_ORDERED, device),
        .is_kept = handle && current && handle == retention_pool_of(current->memory.device)};
}

RARE struct ordered_pool ordered_pool_learn(const struct pool_key *key, uint64_t address)
{
    CUstreamCaptureMode mode = current_relax_capture();
    struct ordered_pool pool = ask_driver(address);
    current_restore_capture(mode);
    state_lock();
    /* A stream can join a capture that is under way, and no epoch ends then. */
    if (state.captures == 0)
        *place_for(key) = (struct recent){.key = *key, .pool = pool};
    state_unlock();
    return pool;
}

CUresult ordered_pool_forget_all(CUresult result)
{
    state_end_epoch();
    return result;
}
