/* Which contexts can reach another's device memory, so that a free can wait for them too. */
#include "interpose/cache.h"
#include "interpose/context.h"
#include "interpose/state.h"

struct link {
    context_id owner, peer;
};

static bool learn_current(context_id *id)
{
    state_enter();
    const struct context *context = context_learn_current();
    *id = context ? context->id : 0;
    state_unlock();
    return context != NULL;
}

static bool learn_both(CUcontext owner, struct link *link)
{
    if (!learn_current(&link->peer) || driver.cuCtxPushCurrent_v2(owner) != CUDA_SUCCESS)
        return false;
    bool learnt = learn_current(&link->owner);
    driver.cuCtxPopCurrent_v2(&owner);
    return learnt;
}

/* Records whether the current context has access to the memory of `handle`. */
static bool set_access(CUcontext handle, bool has_access)
{
    struct link link;
    if (!learn_both(handle, &link))
        return false;
    state_enter();
    struct context *owner = context_find(link.owner);
    struct context *peer = context_find(link.peer);
    bool recorded = owner && peer && (!has_access || owner->peer_count < PEER_LIMIT);
    if (recorded) {
        context_remove_peer(owner, peer);
        if (has_access)
            owner->peers[owner->peer_count++] = peer;
    }
    state_unlock();
    return recorded;
}

EXPORT CUresult cuCtxEnablePeerAccess(CUcontext owner, unsigned flags)
{
    driver_bind();
    CUresult result = WITH_ROOM(NULL, driver.cuCtxEnablePeerAccess(owner, flags));

    if (result == CUDA_SUCCESS && !set_access(owner, true))
        state_stop_pooling("cannot keep track of ", "cuCtxEnablePeerAccess");
    return result;
}

EXPORT CUresult cuCtxDisablePeerAccess(CUcontext owner)
{
    driver_bind();
    CUresult result = driver.cuCtxDisablePeerAccess(owner);
    if (result == CUDA_SUCCESS)
        set_access(owner, false);
    return result;
}
