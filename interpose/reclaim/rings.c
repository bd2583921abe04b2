#include "interpose/reclaim/rings.h"

#include "interpose/state/claim.h"
#include "interpose/state/launch_gate.h"
#include "interpose/state/wait.h"

enum { RING_LIMIT = (64 << 20) / RING_SIZE };

NEEDS_LOCK static unsigned count_rings(void)
{
    unsigned count = 0;
    FOR_EACH_CONTEXT (context)
        count += context->staging.is_open || context->staging.is_taken;
    return count;
}

NEEDS_LOCK static bool may_open(const struct staging *staging)
{
    return count_rings() < RING_LIMIT && clock_roughly() >= staging->retry_at;
}

bool rings_take(struct context *context)
{
    struct staging *staging = &context->staging;
    if (staging->is_taken || !(staging->is_open || may_open(staging)))
        return false;
    staging->is_taken = true;
    if (staging->is_open)
        return true;
    launch_gate_install();
    staging->is_open = claim_run(context, CLAIM_USE, ring_open, &staging->ring) == CUDA_SUCCESS;
    staging->is_taken = staging->is_open;
    staging->retry_at = staging->is_open ? 0 : clock_roughly() + RING_RETRY_PERIOD;
    return staging->is_open;
}

void rings_return(struct context *context)
{
    context->staging.is_taken = false;
    context->staging.last_used = clock_roughly();
}

NEEDS_LOCK static struct context *find_with_spare_ring(context_id id)
{
    struct context *context = context_find(id);
    return context && context->staging.is_open && !context->staging.is_taken ? context : NULL;
}

MAY_DROP_LOCK static bool close_ring(context_id id)
{
    struct context *context = find_with_spare_ring(id);
    if (!context)
        return false;
    struct staging *staging = &context->staging;
    staging->is_taken = true;
    staging->is_open = claim_run(context, CLAIM_USE, ring_close, &staging->ring) != CUDA_SUCCESS;
    staging->is_taken = false;
    return !staging->is_open;
}

bool rings_release(context_id id)
{
    if (!find_with_spare_ring(id) || !launch_gate_close())
        return false;
    bool has_closed = !wait_is_needed(context_find(id)) &&
                      !wait_is_needed_for_others(id, MEMORY_PINNED) && close_ring(id);
    launch_gate_open();
    return has_closed;
}

/* Without context events the GPU never looks idle. */
bool rings_can_age(void)
{
    return driver_exports.cuCtxRecordEvent && count_rings() > 0;
}

void rings_age(void)
{
    FOR_EACH_CONTEXT_ID (id)
        if (clock_roughly() - context_find(id)->staging.last_used >= STAGING_IDLE_TIME)
            rings_release(id);
}
