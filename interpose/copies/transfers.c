#include "interpose/copies/transfers.h"

#include "interpose/copies/pieces.h"

static CUevent event_for(const struct transfers *transfers, size_t number)
{
    return transfers->ring->events[number % RING_EVENT_COUNT];
}

bool transfers_queue(struct transfers *transfers, size_t end, const char *slots)
{
    const struct plan *plan = transfers->plan;
    if (pieces_queue_staged(plan, transfers->begun, end, slots) != CUDA_SUCCESS ||
        driver.cuEventRecord(event_for(transfers, transfers->queued), plan->stream) != CUDA_SUCCESS)
        return false;
    transfers->begun = transfers->ends[transfers->queued++ % RING_EVENT_COUNT] = end;
    return true;
}

static void pass_oldest(struct transfers *transfers)
{
    transfers->done = transfers->ends[transfers->passed++ % RING_EVENT_COUNT];
}

bool transfers_poll(struct transfers *transfers)
{
    while (transfers->passed < transfers->queued) {
        CUresult result = driver.cuEventQuery(event_for(transfers, transfers->passed));
        if (result != CUDA_SUCCESS)
            return result == CUDA_ERROR_NOT_READY;
        pass_oldest(transfers);
    }
    return true;
}

bool transfers_await_oldest(struct transfers *transfers)
{
    if (driver.cuEventSynchronize(event_for(transfers, transfers->passed)) != CUDA_SUCCESS)
        return false;
    pass_oldest(transfers);
    return true;
}
