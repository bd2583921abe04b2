#include "interpose/driver/marker.h"

#include "base/hints.h"

#include <stdlib.h>
#include <utlist.h>

/* Asking for a context's flags in each free would add a tenth to a pair's time. */
static atomic_uint flag_changes;

RARE static struct marker *add_marker(struct markers *markers)
{
    struct marker *marker = calloc(1, sizeof *marker);
    if (marker)
        LL_PREPEND(markers->all, marker);
    return marker;
}

struct marker *marker_take(struct markers *markers)
{
    struct marker *marker = markers->spares;
    if (!marker)
        return driver_exports.cuCtxRecordEvent ? add_marker(markers) : NULL;
    markers->spares = marker->next_spare;
    return marker;
}

void marker_return(struct markers *markers, struct marker *marker)
{
    if (!marker)
        return;
    atomic_store_explicit(&marker->is_awaited, false, memory_order_relaxed);
    LL_PREPEND2(markers->spares, marker, next_spare);
}

unsigned markers_awaited(const struct markers *markers)
{
    unsigned count = 0;
    const struct marker *marker = NULL;
    LL_FOREACH (markers->all, marker)
        count += marker->is_awaited;
    return count;
}

/* One that is still in use is left to its thread. */
void markers_forget(struct markers *markers)
{
    struct marker *marker = NULL;
    struct marker *next = NULL;
    LL_FOREACH_SAFE2 (markers->spares, marker, next, next_spare)
        free(marker);
    *markers = (struct markers){0};
}

CUresult marker_create_event(CUevent *event)
{
    unsigned flags = 0;
    driver.cuCtxGetFlags(&flags);
    bool sleeps = (flags & CU_CTX_SCHED_MASK) == CU_CTX_SCHED_BLOCKING_SYNC;
    return driver.cuEventCreate(event,
                                CU_EVENT_DISABLE_TIMING | (sleeps ? CU_EVENT_BLOCKING_SYNC : 0));
}

CUresult marker_await_stream(CUstream stream)
{
    CUevent event = NULL;
    CUresult result = marker_create_event(&event);
    if (result != CUDA_SUCCESS)
        return result;
    result = driver.cuEventRecord(event, stream) ?: driver.cuEventSynchronize(event);
    driver.cuEventDestroy_v2(event);
    return result;
}

RARE static CUresult renew(struct marker *marker)
{
    if (marker->event)
        driver.cuEventDestroy_v2(marker->event);
    marker->flag_changes = flag_changes;
    CUresult result = marker_create_event(&marker->event);
    if (result != CUDA_SUCCESS)
        marker->event = NULL;
    return result;
}

CUresult marker_record(struct marker *marker, CUcontext owner)
{
    bool is_fit = marker->event && marker->flag_changes == flag_changes;
    return (is_fit ? CUDA_SUCCESS : renew(marker)) ?: driver.cuCtxRecordEvent(owner, marker->event);
}

CUresult markers_note_flag_change(CUresult result)
{
    flag_changes++;
    return result;
}
