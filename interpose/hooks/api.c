/* What the functions of gpupool.h look up. Compiled programs hold these names and signatures. */
#include "include/gpupool.h"
#include "interpose/allocator/cache.h"
#include "interpose/state/snapshot.h"

#include <sys/param.h>

EXPORT void gpupool_export_stats(int device, struct gpupool_stats *out, size_t size);
EXPORT void gpupool_export_trim(void);
EXPORT void gpupool_export_report(void);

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

/* `size` is that of the struct in the header that the caller was built with. */
void gpupool_export_stats(int device, struct gpupool_stats *out, size_t size)
{
    if (device < GPUPOOL_PINNED || device >= DEVICE_LIMIT || !state_enter())
        return;
    enum memory_kind kind = device == GPUPOOL_PINNED ? MEMORY_PINNED : MEMORY_DEVICE;
    struct gpupool_stats stats = stats_of(state_account(memory_of(kind, device)));
    state_unlock();
    memcpy(out, &stats, MIN(size, sizeof stats));
}

/* In a callback the driver would refuse each free. */
void gpupool_export_trim(void)
{
    int cancellation = 0;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellation);
    if (driver_is_bound && !driver_is_in_callback())
        cache_empty(&(struct emptying){.waits_for = ~0U, .ends_at_exit = true});
    pthread_setcancelstate(cancellation, NULL);
}

void gpupool_export_report(void)
{
    if (driver_is_bound)
        snapshot_report(false);
}
