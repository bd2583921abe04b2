#include "interpose/copies/staging.h"

#include "base/hints.h"
#include "interpose/copies/pageable.h"
#include "interpose/copies/pieces.h"
#include "interpose/copies/pipeline.h"
#include "interpose/copies/stream_lock.h"
#include "interpose/copies/workers.h"
#include "interpose/driver/huge.h"
#include "interpose/reclaim/reclaimer.h"
#include "interpose/reclaim/rings.h"
#include "interpose/state/claim.h"
#include "interpose/state/lifetime.h"
#include "report/copy_stats.h"

#include <errno.h>

/* Staging this much saves about what it costs to open a ring and to start the workers. */
enum { EARNING_SIZE = 128 << 20 };

/* The copies that could be staged, since there was last a pause in them. */
static struct {
    _Atomic size_t bytes;
    _Atomic uint64_t last; /* on clock_roughly() */
} demand;
RESET_IN_CHILD(demand);

struct staged {
    struct plan plan;
    struct caller caller;
    const struct ring *ring;
    size_t arrived; /* the offset up to which the slots have served */
};

static bool has_earned(size_t size)
{
    uint64_t now = clock_roughly();
    if (atomic_exchange(&demand.last, now) + STAGING_IDLE_TIME < now)
        demand.bytes = 0;
    return atomic_fetch_add(&demand.bytes, size) + size >= EARNING_SIZE;
}

/*
 * The driver's copy of this size waits for the stream's earlier work too, and the workers may end
 * meanwhile. The driver makes whatever part they leave, and so meets a bad page in this thread.
 */
static CUresult copy_in_turn(void *data)
{
    struct staged *staged = data;
    const struct plan *plan = &staged->plan;
    CUresult result = marker_await_stream(plan->stream);
    if (result == CUDA_SUCCESS && (workers_exist() || workers_start(&staged->caller)))
        staged->arrived = pipeline_run(plan, staged->ring, &staged->caller);
    if (result != CUDA_SUCCESS || staged->arrived == plan->size)
        return result;
    CUevent event = staged->ring->events[0];
    result = pieces_queue_direct(plan, staged->arrived, plan->size);
    result = result ?: driver.cuEventRecord(event, plan->stream);
    return result ?: driver.cuEventSynchronize(event);
}

/*
 * No capture is under way, and the stream's lock keeps any that begins from reaching the stream. A
 * green context is recorded under its owner's ID, and is left to the driver.
 */
MAY_DROP_LOCK static bool copy_through_ring(context_id id, struct staged *staged)
{
    struct context *context = state_bypasses_pool() ? NULL : lifetime_learn(id);
    if (!context || context->id != id || state_bypasses_pool())
        return false;
    bool was_open = context->staging.is_open;
    if (!rings_take(context))
        return false;
    staged->ring = &context->staging.ring;
    bool is_done = claim_run(context, CLAIM_USE, copy_in_turn, staged) == CUDA_SUCCESS;
    rings_return(context);
    if (!was_open && rings_can_age())
        reclaimer_wake();
    return is_done;
}

WITHOUT_LOCK RARE static enum staging_outcome copy_large(const struct copy *copy)
{
    struct staged staged = {0};
    context_id id = state_is_interrupted() ? NO_CONTEXT : current_id();
    if (id == NO_CONTEXT || !plan_make(copy, &staged.plan) || !has_earned(staged.plan.size) ||
        !huge_is_possible() || !pageable_can_populate() || !workers_start(&staged.caller) ||
        !stream_lock_take(copy->stream))
        return STAGING_DECLINED;
    state_lock();
    bool is_done = copy_through_ring(id, &staged);
    state_unlock();
    stream_lock_drop();
    demand.last = clock_roughly();
    if (!is_done)
        return STAGING_DECLINED;
    return staged.arrived > staged.plan.size / 2 ? STAGING_DONE : STAGING_DONE_BY_DRIVER;
}

enum staging_outcome staging_copy(const struct copy *copy)
{
    if (copy_size(copy) < LARGE_COPY_SIZE || settings.copy_threads == 0 || !settings.pooling)
        return STAGING_DECLINED;
    int saved_errno = errno;
    enum staging_outcome outcome = copy_large(copy);
    errno = saved_errno;
    return outcome;
}
