#include "interpose/contexts/peers.h"

#include "interpose/state/lifetime.h"

/* Records whether the current context has access to the memory of `handle`. */
WITHOUT_LOCK static bool set_access(CUcontext handle, bool has_access)
{
    context_id owner_id = lifetime_learn_handle(handle);
    context_id peer_id = lifetime_learn_handle(NULL);
    if (!state_lock_if_safe())
        return false;
    struct context *owner = context_find(owner_id);
    struct context *peer = context_find(peer_id);
    bool recorded = owner && peer && (!has_access || owner->peer_count < PEER_LIMIT);
    if (recorded) {
        context_remove_peer(owner, peer);
        if (has_access)
            owner->peers[owner->peer_count++] = peer;
    }
    state_unlock();
    return recorded;
}

CUresult peers_note_access(CUresult result, CUcontext owner, bool has_access)
{
    if (result == CUDA_SUCCESS && !set_access(owner, has_access) && has_access)
        state_stop_pooling("cannot keep track of ", "cuCtxEnablePeerAccess");
    return result;
}
