#include "interpose/wait.h"

#include "interpose/capture.h"
#include "interpose/state.h"

static CUresult run_in(CUcontext context, CUresult (*call)(void))
{
    CUcontext current = NULL;
    CUresult result = driver.cuCtxGetCurrent(&current);
    if (result != CUDA_SUCCESS)
        return result;
    if (current == context)
        return call();

    result = driver.cuCtxPushCurrent_v2(context);
    if (result != CUDA_SUCCESS)
        return result;
    result = call();
    driver.cuCtxPopCurrent_v2(&context);
    return result;
}

/*
 * The one wait that a capture can survive is a real free. A carved block cannot be given to the
 * driver, so a token is freed in its place, and meets whatever rule the capture's mode sets.
 */
static CUresult free_a_token(void)
{
    void *token = NULL;
    CUstreamCaptureMode mode = capture_relax();
    CUresult result = driver.cuMemHostAlloc(&token, 1, 0);
    capture_restore(mode);
    if (result != CUDA_SUCCESS)
        return result;

    result = driver.cuMemFreeHost(token);
    if (result != CUDA_SUCCESS) {
        mode = capture_relax();
        driver.cuMemFreeHost(token);
        capture_restore(mode);
    }
    return result;
}

static CUresult wait_beside_capture(CUcontext owner)
{
    state_unlock();
    CUresult result = run_in(owner, free_a_token);
    state_enter();
    return result;
}

CUresult wait_for_heap(const struct heap *heap)
{
    const struct context *context = heap->context;
    CUcontext owner = context->handle;
    if (state_bypasses_pool())
        return wait_beside_capture(owner);

    CUcontext peers[PEER_LIMIT];
    size_t peer_count = heap->account->kind == MEMORY_DEVICE ? context->peer_count : 0;
    for (size_t i = 0; i < peer_count; i++)
        peers[i] = context->peers[i]->handle;
    /* A program must keep the owner alive while it frees, but is free to destroy a peer. */
    state.borrowers += peer_count > 0;
    state.waiters++;
    state_unlock();

    CUresult result = run_in(owner, driver.cuCtxSynchronize);
    for (size_t i = 0; i < peer_count && result == CUDA_SUCCESS; i++)
        result = run_in(peers[i], driver.cuCtxSynchronize);

    state_lock();
    state_count_down(&state.waiters);
    if (peer_count > 0)
        state_count_down(&state.borrowers);
    state_await_teardown();
    return result;
}
