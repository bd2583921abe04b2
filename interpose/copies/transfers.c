#include "interpose/copies/transfers.h"

#include "interpose/copies/pieces.h"

static CUevent event_for(const struct transfers *transfers, size_t number)
{
    return transfers->context->staging.ring.events[number % RING_EVENT_COUNT];
}

/*
 * A capture that begins during the copy could record a piece, or be invalidated by one in the
 * legacy stream. So it waits while a piece is being queued, and later pieces go to the ring's own
 * stream.
 */
WITHOUT_LOCK static unsigned *claim_stream(struct transfers *transfers)
{
    struct context *context = transfers->context;
    state_lock();
    if (state.captures > 0)
        transfers->stream = context->staging.ring.stream;
    unsigned *claims = &context->claims[state.captures > 0 ? CLAIM_USE : CLAIM_WAIT];
    state_claim_and_unlock(claims);
    return claims;
}

bool transfers_queue(struct transfers *transfers, size_t end, const char *slots)
{
    unsigned *claims = claim_stream(transfers);
    CUstream stream = transfers->stream;
    CUresult result = pieces_queue_staged(transfers->plan, transfers->begun, end, slots, stream)
                          ?: driver.cuEventRecord(event_for(transfers, transfers->queued), stream);
    if (result == CUDA_SUCCESS)
        transfers->begun = transfers->ends[transfers->queued++ % RING_EVENT_COUNT] = end;
    else
        driver.cuStreamSynchronize(stream); /* no event covers the pieces that were queued */
    state_lock_ahead_and_unclaim(claims);
    state_unlock();
    return result == CUDA_SUCCESS;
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
