#include "interpose/allocator/ordered_pool.h"

#include "base/hash.h"
#include "interpose/reclaim/cache.h"
#include "interpose/reclaim/retention.h"

/* Static thread-local storage is scarce for a library that dlopen() loads. */
enum { RECENT_LIMIT = 8 };

/* All the entries are of one epoch. */
static _Thread_local struct {
    uint64_t additions;
    struct recent {
        struct pool_key key;
        struct ordered_pool pool;
    } entries[RECENT_LIMIT];
} recents;

static uint64_t additions_in(uint64_t epoch)
{
    return recents.entries[0].key.epoch == epoch ? recents.additions : 0;
}

struct ordered_pool ordered_pool_recall(const struct pool_key *key)
{
    size_t count = MIN(additions_in(key->epoch), RECENT_LIMIT);
    for (const struct recent *at = recents.entries; at < recents.entries + count; at++)
        if (at->key.stream == key->stream && at->key.named == key->named &&
            at->key.context == key->context)
            return at->pool;
    return (struct ordered_pool){0};
}

/* A full table drops any entry. If it dropped the oldest, a longer loop would never hit. */
static void remember(const struct pool_key *key, struct ordered_pool pool)
{
    uint64_t earlier = additions_in(key->epoch);
    size_t place = earlier < RECENT_LIMIT ? earlier : hash_append(0, earlier) % RECENT_LIMIT;
    recents.entries[place] = (struct recent){.key = *key, .pool = pool};
    recents.additions = earlier + 1;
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
        remember(key, pool);
    state_unlock();
    return pool;
}

CUresult ordered_pool_forget_all(CUresult result)
{
    state_end_epoch();
    return result;
}
