#include "interpose/contexts/teardown.h"

#include "interpose/checks/inspect.h"
#include "interpose/contexts/capture.h"
#include "interpose/reclaim/retention.h"
#include "interpose/state/card_use.h"
#include "interpose/state/closing.h"
#include "interpose/state/lifetime.h"
#include "interpose/state/primary.h"

struct teardown {
    CUcontext handle; /* NULL if the pool takes no part */
    struct closing closing;
};

/* The driver refuses a teardown in a callback, and once it has shut down. */
static bool may_track(void)
{
    CUcontext current = NULL;
    return !state_is_interrupted() && driver.cuCtxGetCurrent(&current) == CUDA_SUCCESS;
}

/* The driver's teardown would wait for its own frees in the same way. */
MAY_DROP_LOCK static void await_claims(CUcontext handle)
{
    const struct context *context = NULL;
    state.drains++;
    while (closing_await(handle) && (context = context_with_handle(handle)) &&
           context_is_claimed(context) && state_wait()) {
    }
    state.drains--;
}

/* The driver's stream-ordered pool outlives every context, along with what it was told to keep. */
MAY_DROP_LOCK static void end_retention(CUcontext handle)
{
    const struct context *context = context_with_handle(handle);
    if (context)
        retention_end(context->heaps[MEMORY_STREAM_ORDERED].account);
}

WITHOUT_LOCK static void begin(struct teardown *teardown, CUcontext handle)
{
    teardown->handle = handle && may_track() ? handle : NULL;
    if (!teardown->handle)
        return;
    card_use_measure();
    state_lock();
    /* Beneath a signal handler there may be a driver call, which a copy would wait for. */
    bool may_inspect = !state.exiting && this_thread.claims == 0;
    end_retention(handle);
    await_claims(handle);
    closing_begin(&teardown->closing, handle);
    const struct context *context = context_with_handle(handle);
    if (context && may_inspect)
        inspect_context(context);
    state_unlock();
}

/* `survivor` is the ID that the handle has now, or NO_CONTEXT. */
NEEDS_LOCK static void forget(CUcontext handle, context_id survivor, enum event_type loss)
{
    struct context *context = context_with_handle(handle);
    if (context && context->id != survivor)
        lifetime_forget(context, loss);
    capture_forget(handle, survivor);
}

WITHOUT_LOCK static void end(struct teardown *teardown, bool has_ended, context_id survivor,
                             enum event_type loss)
{
    if (!teardown->handle)
        return;
    state_lock();
    if (has_ended)
        forget(teardown->handle, survivor, loss);
    closing_end(&teardown->closing);
    state_unlock();
}

/*
 * A destroyed handle must not be passed to the driver, but a primary one can be asked for its ID.
 * False if there is no telling: once the driver has shut down the records stay, for the frees that
 * destructors have yet to make.
 */
static bool ask_for_survivor(CUcontext primary, context_id *id)
{
    CUresult result = primary ? driver.cuCtxGetId(primary, id) : CUDA_ERROR_NOT_FOUND;
    if (result != CUDA_SUCCESS)
        *id = NO_CONTEXT;
    return result == CUDA_SUCCESS || result == CUDA_ERROR_CONTEXT_IS_DESTROYED ||
           result == CUDA_ERROR_INVALID_CONTEXT;
}

WITHOUT_LOCK static void end_primary(struct teardown *teardown, enum event_type loss)
{
    context_id survivor = NO_CONTEXT;
    bool is_known = ask_for_survivor(teardown->handle, &survivor);
    end(teardown, is_known, survivor, loss);
}

/* Libraries retain and release freely. Only the last release need close the context. */
WITHOUT_LOCK static CUcontext begin_release(struct teardown *teardown, CUdevice device)
{
    CUcontext primary = may_track() ? primary_handle(device) : NULL;
    begin(teardown, primary && primary_loses_last_reference(device) ? primary : NULL);
    return primary;
}

WITHOUT_LOCK static void end_release(struct teardown *teardown, CUcontext primary)
{
    /* The count is wrong if a release got round the hook, or overtook this one. */
    context_id survivor = NO_CONTEXT;
    if (!teardown->handle && ask_for_survivor(primary, &survivor) && survivor == NO_CONTEXT)
        begin(teardown, primary);
    end_primary(teardown, LOST_BY_RELEASE);
}

CUresult teardown_destroy(CUresult (*call)(CUcontext), CUcontext handle)
{
    struct teardown teardown;
    begin(&teardown, handle);
    CUresult result = call(handle);
    end(&teardown, result == CUDA_SUCCESS, NO_CONTEXT, LOST_BY_RESET);
    return result;
}

CUresult teardown_reset(CUresult (*call)(CUdevice), CUdevice device)
{
    struct teardown teardown;
    begin(&teardown, primary_handle(device));
    CUresult result = call(device);
    end_primary(&teardown, LOST_BY_RESET);
    return result;
}

CUresult teardown_release(CUresult (*call)(CUdevice), CUdevice device)
{
    struct teardown teardown;
    CUcontext primary = begin_release(&teardown, device);
    CUresult result = call(device);
    end_release(&teardown, primary);
    return result;
}

/* The context must be current, and stops being so only if this was its last reference. */
CUresult teardown_detach(CUcontext handle)
{
    struct teardown teardown;
    begin(&teardown, handle);
    CUresult result = driver.cuCtxDetach(handle);
    CUcontext current = handle;
    if (result == CUDA_SUCCESS)
        driver.cuCtxGetCurrent(&current);
    end(&teardown, current != handle, NO_CONTEXT, LOST_BY_RESET);
    return result;
}

static CUresult get_device(void *device)
{
    return driver.cuCtxGetDevice(device);
}

/* Its memory lives on, unless it held the last reference to the primary context. */
CUresult teardown_green(CUgreenCtx green)
{
    struct teardown teardown;
    CUcontext handle = NULL;
    CUdevice device = CU_DEVICE_INVALID;
    if (driver.cuCtxFromGreenCtx(&handle, green) == CUDA_SUCCESS)
        current_run_in(handle, get_device, &device);
    CUcontext primary = begin_release(&teardown, device);
    CUresult result = driver.cuGreenCtxDestroy(green);
    end_release(&teardown, primary);
    if (result == CUDA_SUCCESS && state_lock_if_safe()) {
        context_forget_aliases();
        capture_forget(handle, NO_CONTEXT);
        state_unlock();
    }
    return result;
}
