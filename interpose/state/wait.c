#include "interpose/state/wait.h"

#include "interpose/driver/source.h"
#include "interpose/state/claim.h"
#include "interpose/state/closing.h"

#include <stdlib.h>

struct wait {
    CUcontext owner;
    struct marker *marker;      /* NULL if there is none to be had */
    struct shared_wait *shared; /* NULL for a thread that is alone, which saves offering to share */
};

/* The work of a peer, as it stood when the free began. */
struct peer_work {
    context_id id;
    struct marker *marker; /* NULL if it could not be marked */
};

static CUresult synchronise(void *unused)
{
    (void)unused;
    return driver.cuCtxSynchronize();
}

static CUresult record(void *data)
{
    const struct wait *wait = data;
    return wait->marker ? marker_record(wait->marker, wait->owner) : CUDA_ERROR_NOT_SUPPORTED;
}

static CUresult await_marker(void *marker)
{
    return driver.cuEventSynchronize(((const struct marker *)marker)->event);
}

static CUresult wait_alone(void *data)
{
    const struct wait *wait = data;
    if (record(data) != CUDA_SUCCESS)
        return synchronise(NULL);
    atomic_store_explicit(&wait->marker->is_awaited, true, memory_order_release);
    return await_marker(wait->marker);
}

static CUresult wait_or_share(void *data)
{
    const struct wait *wait = data;
    return wait->shared ? shared_wait_join(wait->shared, wait_alone, data) : wait_alone(data);
}

MAY_DROP_LOCK static CUresult wait_for_context(struct context *context, bool is_current)
{
    struct wait wait = {.owner = context->handle,
                        .marker = marker_take(&context->markers),
                        .shared = context->claims[CLAIM_WAIT] > 0 ? &context->wait : NULL};
    CUresult result = CUDA_SUCCESS;
    if (is_current) {
        state_claim_and_unlock(&context->claims[CLAIM_WAIT]);
        result = wait_or_share(&wait);
        state_lock_and_unclaim(&context->claims[CLAIM_WAIT]);
    } else {
        result = claim_run(context, CLAIM_WAIT, wait_or_share, &wait);
    }
    marker_return(&context->markers, wait.marker);
    return result;
}

/*
 * The one wait that a capture can survive is a real free. A carved block cannot be given to the
 * driver, so a token is allocated and freed in its place. That can run out of memory.
 */
static CUresult allocate_token(struct extent *token)
{
    /* Device memory is the cheapest, but a free must not fail because one memory is full. */
    *token = (struct extent){.size = 1, .origin = ORIGIN_DEVICE};
    CUresult result = source_allocate(token);
    if (result != CUDA_ERROR_OUT_OF_MEMORY)
        return result;
    token->origin = ORIGIN_PINNED;
    return source_allocate(token);
}

static CUresult free_in_threads_mode(void *unused)
{
    (void)unused;
    struct extent token;
    CUstreamCaptureMode mode = current_relax_capture();
    CUresult result = allocate_token(&token);
    current_restore_capture(mode);
    if (result != CUDA_SUCCESS)
        return result;

    result = source_free(&token);
    if (result != CUDA_SUCCESS) {
        mode = current_relax_capture();
        source_free(&token);
        current_restore_capture(mode);
    }
    return result;
}

/* A free of the program's meets whatever rule a capture's mode sets. */
MAY_DROP_LOCK RARE static CUresult token_free_for_program(struct context *context)
{
    state_claim_and_unlock(&context->claims[CLAIM_USE]);
    CUresult result = current_run_in(context->handle, free_in_threads_mode, NULL);
    state_lock_and_unclaim(&context->claims[CLAIM_USE]);
    return result;
}

static CUresult cycle_token(void *unused)
{
    (void)unused;
    struct extent token;
    return allocate_token(&token) ?: source_free(&token);
}

CUresult wait_for_own_sake(struct context *context)
{
    return state_bypasses_pool() ? claim_run(context, CLAIM_USE, cycle_token, NULL)
                                 : wait_for_context(context, false);
}

CUresult wait_without_events(struct context *context)
{
    return state_bypasses_pool() ? claim_run(context, CLAIM_USE, cycle_token, NULL)
                                 : claim_run(context, CLAIM_WAIT, synchronise, NULL);
}

MAY_DROP_LOCK static struct marker *mark(context_id id)
{
    struct context *peer = closing_await_context(id);
    if (!peer || state_bypasses_pool())
        return NULL;
    struct wait wait = {
        .owner = peer->handle, .marker = marker_take(&peer->markers), .shared = NULL};
    if (claim_run(peer, CLAIM_WAIT, record, &wait) == CUDA_SUCCESS)
        return wait.marker;
    marker_return(&peer->markers, wait.marker);
    return NULL;
}

/* A peer that has faulted runs nothing, and its error is not the owner's. */
MAY_DROP_LOCK static void await_peer(struct peer_work work)
{
    struct context *peer = closing_await_context(work.id);
    if (peer && work.marker) {
        claim_run(peer, CLAIM_USE, await_marker, work.marker);
        marker_return(&peer->markers, work.marker);
    } else if (peer) {
        wait_for_own_sake(peer);
    } else {
        free(work.marker);
    }
}

/* The peers are marked first, so that what they launch during the owner's wait is not awaited. */
MAY_DROP_LOCK RARE static CUresult wait_with_peers(struct context *context)
{
    context_id id = context->id;
    struct peer_work peers[PEER_LIMIT];
    size_t count = context->peer_count;
    for (size_t i = 0; i < count; i++)
        peers[i].id = context->peers[i]->id;
    for (size_t i = 0; i < count; i++)
        peers[i].marker = mark(peers[i].id);

    context = closing_await_context(id);
    CUresult result = context ? wait_for_own_sake(context) : CUDA_SUCCESS;
    for (size_t i = 0; i < count; i++)
        await_peer(peers[i]);
    return result;
}

CUresult wait_for_heap(const struct heap *heap, context_id current)
{
    struct context *context = heap->context;
    if (state_bypasses_pool())
        return token_free_for_program(context);
    if (heap_peer_count(heap) > 0)
        return wait_with_peers(context);
    return wait_for_context(context, context->id == current);
}

static CUresult query(void *data)
{
    const struct wait *wait = data;
    return record(data) ?: driver.cuEventQuery(wait->marker->event);
}

bool wait_is_needed(struct context *context)
{
    if (state_bypasses_pool())
        return true;
    struct wait wait = {
        .owner = context->handle, .marker = marker_take(&context->markers), .shared = NULL};
    CUresult result = claim_run(context, CLAIM_WAIT, query, &wait);
    marker_return(&context->markers, wait.marker);
    return result == CUDA_ERROR_NOT_READY || result == CUDA_ERROR_NOT_SUPPORTED;
}

MAY_DROP_LOCK static bool is_needed_for_peers(context_id id)
{
    const struct context *context = NULL;
    for (size_t i = 0; (context = context_find(id)) && i < context->peer_count; i++)
        if (wait_is_needed(context->peers[i]))
            return true;
    return false;
}

bool wait_is_needed_for_others(context_id id, enum memory_kind kind)
{
    if (kinds[kind].is_on_gpu)
        return is_needed_for_peers(id);
    FOR_EACH_CONTEXT_ID (other)
        if (other != id && wait_is_needed(context_find(other)))
            return true;
    return false;
}
