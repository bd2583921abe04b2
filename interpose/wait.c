#include "interpose/wait.h"

#include "interpose/backend.h"
#include "interpose/cache.h"
#include "interpose/capture.h"
#include "interpose/state.h"

/* Device memory is the cheaper, but a free must not fail because one memory is full. */
static CUresult allocate_token(enum memory_kind *kind, struct extent *token)
{
    *kind = MEMORY_DEVICE;
    *token = (struct extent){.size = 1};
    CUresult result = backend_allocate(NULL, DEVICE_HEAP, token);
    if (result != CUDA_ERROR_OUT_OF_MEMORY)
        return result;
    *kind = MEMORY_PINNED;
    return backend_allocate(NULL, 0, token);
}

/*
 * The one wait that a capture can survive is a real free. A carved block cannot be given to the
 * driver, so a token is freed in its place, and meets whatever rule the capture's mode sets.
 */
static CUresult free_a_token(void *unused)
{
    (void)unused;
    enum memory_kind kind = MEMORY_DEVICE;
    struct extent token;
    CUstreamCaptureMode mode = capture_relax();
    CUresult result = WITH_ROOM(NULL, allocate_token(&kind, &token));
    capture_restore(mode);
    if (result != CUDA_SUCCESS)
        return result;

    result = backend_forward_free(kind, token.address);
    if (result != CUDA_SUCCESS) {
        mode = capture_relax();
        backend_forward_free(kind, token.address);
        capture_restore(mode);
    }
    return result;
}

static CUresult free_a_token_as_borrower(void *unused)
{
    (void)unused;
    enum memory_kind kind = MEMORY_DEVICE;
    struct extent token;
    return allocate_token(&kind, &token) ?: backend_forward_free(kind, token.address);
}

/* A thread that is alone saves the cost of offering to share, and passes NULL. */
static CUresult synchronise(void *shared)
{
    return shared ? shared_wait_join(shared, driver.cuCtxSynchronize) : driver.cuCtxSynchronize();
}

RARE static CUresult wait_without_synchronising(CUcontext owner)
{
    state_unlock();
    CUresult result = context_run(owner, free_a_token, NULL);
    state_enter();
    return result;
}

CUresult wait_for_heap(const struct heap *heap, context_id current)
{
    struct context *context = heap->context;
    CUcontext owner = context->handle;
    if (state_bypasses_pool())
        return wait_without_synchronising(owner);

    bool is_current = context->id == current;
    CUcontext peers[PEER_LIMIT];
    size_t peer_count = heap_peer_count(heap);
    for (size_t i = 0; i < peer_count; i++)
        peers[i] = context->peers[i]->handle;
    struct shared_wait *shared = state.waiters++ > 0 ? &context->wait : NULL;
    state_unlock();

    CUresult result = is_current ? synchronise(shared) : context_run(owner, synchronise, shared);
    /* A peer that has faulted runs nothing, and its error is not the owner's. */
    for (size_t i = 0; i < peer_count && result == CUDA_SUCCESS; i++)
        context_run(peers[i], synchronise, NULL);

    state_lock();
    state_count_down(&state.waiters);
    state_await_teardown();
    return result;
}

CUresult wait_for_own_sake(const struct context *context)
{
    return state_bypasses_pool() ? context_borrow(context, free_a_token_as_borrower, NULL)
                                 : wait_for_heap(&context->heaps[DEVICE_HEAP], NO_CONTEXT);
}
