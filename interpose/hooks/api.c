/* What the functions of gpupool.h look up. Compiled programs hold these names and signatures. */
#include "include/gpupool.h"
#include "interpose/hooks/bind.h"
#include "interpose/reclaim/cache.h"
#include "interpose/state/snapshot.h"

#include <sys/param.h>

WITHOUT_LOCK EXPORT void gpupool_export_stats(int device, struct gpupool_stats *out, size_t size);
WITHOUT_LOCK EXPORT void gpupool_export_kind_stats(int kind, int device, struct gpupool_stats *out,
                                                   size_t size);
WITHOUT_LOCK EXPORT void gpupool_export_trim(void);
WITHOUT_LOCK EXPORT void gpupool_export_report(void);

static struct gpupool_stats stats_of(const struct account *account)
{
    return (struct gpupool_stats){
        .allocations = account->stats.allocations,
        .hits = account->stats.hits,
        .frees = account->stats.frees,
        .driver_allocations = account->stats.driver_allocations,
        .driver_frees = account->stats.driver_frees,
        .driver_nanoseconds = account->stats.driver_nanoseconds,
        .in_use_bytes = account->budget.requested,
        .held_bytes = account->budget.held,
        .peak_in_use_bytes = account->budget.peak_requested,
        .peak_held_bytes = account->budget.peak_held,
    };
}

_Static_assert((int)GPUPOOL_KIND_DEVICE == MEMORY_DEVICE &&
                   (int)GPUPOOL_KIND_PINNED == MEMORY_PINNED &&
                   (int)GPUPOOL_KIND_MANAGED == MEMORY_MANAGED &&
                   (int)GPUPOOL_KIND_ARRAY == MEMORY_ARRAY &&
                   (int)GPUPOOL_KIND_STREAM_ORDERED == MEMORY_STREAM_ORDERED,
               "compiled programs hold these numbers");

/* `size` is that of the struct in the header that the caller was built with. */
void gpupool_export_kind_stats(int kind, int device, struct gpupool_stats *out, size_t size)
{
    if (kind < 0 || kind >= KIND_COUNT)
        return;
    struct memory memory = memory_of((enum memory_kind)kind, device);
    if (memory.device < 0 || memory.device >= DEVICE_LIMIT || !state_lock_if_safe())
        return;
    struct gpupool_stats stats = stats_of(state_account(memory));
    state_unlock();
    memcpy(out, &stats, MIN(size, sizeof stats));
}

void gpupool_export_stats(int device, struct gpupool_stats *out, size_t size)
{
    gpupool_export_kind_stats(device == GPUPOOL_PINNED ? MEMORY_PINNED : MEMORY_DEVICE, device, out,
                              size);
}

/* In a callback the driver would refuse each free. */
void gpupool_export_trim(void)
{
    int cancellation = thread_defer_cancellation();
    if (driver_is_bound && !driver_is_in_callback())
        cache_empty(RELEASE_FOR_TRIM_CALL, NULL, EVERY_KIND);
    hook_finish(cancellation);
}

void gpupool_export_report(void)
{
    if (driver_is_bound)
        snapshot_report(false);
}
