#include "interpose/copies/staging.h"

#include "base/hints.h"
#include "interpose/copies/pageable.h"
#include "interpose/copies/pieces.h"
#include "interpose/copies/pipeline.h"
#include "interpose/copies/workers.h"
#include "interpose/driver/huge.h"
#include "interpose/reclaim/reclaimer.h"
#include "interpose/reclaim/rings.h"
#include "interpose/state/claim.h"
#include "interpose/state/lifetime.h"

#include <errno.h>

/* Staging this much saves about what it costs to open a ring and to start the workers. */
enum { EARNING_SIZE = 64 << 20 };

/* The copies that could be staged, since there was last a pause in them. */
static struct {
    _Atomic size_t bytes;
    _Atomic uint64_t last; /* on clock_roughly() */
} demand;
RESET_IN_CHILD(demand);

struct staged {
    struct plan plan;
    CUstream stream;
    struct context *context;
    cpu_set_t cpus;
    size_t arrived;
};

static bool has_earned(size_t size)
{
    uint64_t now = clock_roughly();
    if (atomic_exchange(&demand.last, now) + STAGING_IDLE_TIME < now)
        demand.bytes = 0;
    return atomic_fetch_add(&demand.bytes, size) + size >= EARNING_SIZE;
}

/* A ring that could not be opened is tried again only once it has been earned again. */
MAY_DROP_LOCK static bool take_ring(struct context *context)
{
    bool must_open = !context->staging.is_open && !context->staging.is_taken;
    bool is_taken = rings_take(context);
    if (must_open && !is_taken)
        demand.bytes = 0;
    return is_taken;
}

/* The ring's events can be recorded only in the streams of its own context. */
static CUresult mark_earlier_work(void *data)
{
    const struct staged *staged = data;
    CUcontext owner = NULL;
    if (driver.cuStreamGetCtx(staged->stream, &owner) != CUDA_SUCCESS ||
        owner != staged->context->handle)
        return CUDA_ERROR_INVALID_CONTEXT;
    return driver.cuEventRecord(staged->context->staging.ring.events[0], staged->stream);
}

/*
 * The driver's copy of this size waits for the stream's earlier work too. Meanwhile the workers
 * sleep or serve other copies, and may end.
 */
WITHOUT_LOCK static CUresult await_and_copy(void *data)
{
    struct staged *staged = data;
    CUresult result = driver.cuEventSynchronize(staged->context->staging.ring.events[0]);
    if (result == CUDA_SUCCESS && (workers_exist() || workers_start(&staged->cpus)))
        staged->arrived =
            pipeline_run(&staged->plan, staged->context, staged->stream, &staged->cpus);
    return result;
}

/* A green context is recorded under its owner's ID, and is left to the driver. */
MAY_DROP_LOCK static void stage_in(context_id id, struct staged *staged)
{
    struct context *context = state_bypasses_pool() ? NULL : lifetime_learn(id);
    if (!context || context->id != id || state_bypasses_pool())
        return;
    bool was_open = context->staging.is_open;
    if (!take_ring(context))
        return;
    staged->context = context;
    if (!state_bypasses_pool() &&
        claim_run(context, CLAIM_WAIT, mark_earlier_work, staged) == CUDA_SUCCESS)
        claim_run(context, CLAIM_USE, await_and_copy, staged);
    rings_return(context);
    if (!was_open && rings_can_age())
        reclaimer_wake();
}

/* The driver meets a bad page in the calling thread, where nothing of the pool's is held by now. */
static bool leave_rest_to_driver(const struct staged *staged)
{
    const struct plan *plan = &staged->plan;
    return pieces_queue_direct(plan, staged->arrived, plan->size, staged->stream) == CUDA_SUCCESS &&
           driver.cuStreamSynchronize(staged->stream) == CUDA_SUCCESS;
}

WITHOUT_LOCK RARE static bool copy_large(const struct copy *copy)
{
    struct staged staged = {.stream = copy->stream};
    context_id id = 0;
    if (driver.cuCtxGetId(NULL, &id) != CUDA_SUCCESS || !plan_make(copy, &staged.plan) ||
        !has_earned(staged.plan.size) || !huge_is_possible() || !pageable_can_populate() ||
        !workers_start(&staged.cpus) || !state_lock_if_safe())
        return false;
    stage_in(id, &staged);
    state_unlock();
    demand.last = clock_roughly();
    return staged.arrived == staged.plan.size ||
           (staged.arrived > 0 && leave_rest_to_driver(&staged));
}

bool staging_copy(const struct copy *copy)
{
    if (copy_size(copy) < LARGE_COPY_SIZE || settings.copy_threads == 0 || !settings.pooling)
        return false;
    int saved_errno = errno;
    bool is_done = copy_large(copy);
    errno = saved_errno;
    return is_done;
}
