#include "tests/sim/sim.h"

#include <stdio.h>
#include <stdlib.h>
#include <utlist.h>

#define CONTEXT_FOOTPRINT (16 * MIB)

static struct CUctx_st primaries[SIM_DEVICES];
static CUcontext created; /* never freed, so that a stale handle can be caught */
static unsigned long long last_id;
static _Thread_local CUcontext stack[16];
static _Thread_local int depth;

CUcontext sim_current(void)
{
    return depth ? stack[depth - 1] : NULL;
}

/* The real driver would read freed memory. */
static CUcontext checked(CUcontext context)
{
    if (context && !context->alive && !context->primary) {
        fprintf(stderr, "simulated driver: use of a destroyed context's handle\n");
        abort();
    }
    return context;
}

static CUresult start(CUcontext context, CUdevice device, CUcontext owner)
{
    context->device = device;
    context->owner = owner;
    if (owner == context && !sim_allocate(INTERNAL, CONTEXT_FOOTPRINT, context))
        return CUDA_ERROR_OUT_OF_MEMORY;
    context->id = ++last_id;
    context->alive = true;
    context->fault = CUDA_SUCCESS;
    return CUDA_SUCCESS;
}

static void stop(CUcontext context)
{
    sim_drain_context(context);
    sim_release_all(context);
    CUstream stream = NULL;
    LL_FOREACH (sim_streams, stream) {
        if (stream->context == context) {
            sim_abandon_capture(stream);
            stream->destroyed = true;
        }
    }
    context->alive = false;
}

static CUcontext new_context(void)
{
    CUcontext context = calloc(1, sizeof *context);
    LL_PREPEND(created, context);
    return context;
}

static CUresult retain(CUdevice device)
{
    CUcontext context = &primaries[device];
    context->primary = true;
    CUresult result = context->alive ? CUDA_SUCCESS : start(context, device, context);
    context->references += result == CUDA_SUCCESS;
    return result;
}

static CUresult release(CUdevice device)
{
    if (primaries[device].references == 0)
        return CUDA_ERROR_INVALID_CONTEXT;
    if (--primaries[device].references == 0)
        stop(&primaries[device]);
    return CUDA_SUCCESS;
}

EXPORT CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device)
{
    ENTER(NEEDS_INIT);
    *context = &primaries[device];
    return retain(device);
}

EXPORT CUresult cuDevicePrimaryCtxRelease_v2(CUdevice device)
{
    ENTER(NEEDS_INIT);
    return release(device);
}

EXPORT CUresult cuDevicePrimaryCtxReset_v2(CUdevice device)
{
    ENTER(NEEDS_INIT);
    stop(&primaries[device]);
    return CUDA_SUCCESS;
}

EXPORT CUresult cuDevicePrimaryCtxGetState(CUdevice device, unsigned *flags, int *is_active)
{
    ENTER(NEEDS_INIT);
    *flags = primaries[device].flags;
    *is_active = primaries[device].alive;
    return CUDA_SUCCESS;
}

EXPORT CUresult cuDevicePrimaryCtxSetFlags_v2(CUdevice device, unsigned flags)
{
    ENTER(NEEDS_INIT);
    primaries[device].flags = flags;
    return CUDA_SUCCESS;
}

EXPORT CUresult cuCtxSetFlags(unsigned flags)
{
    ENTER(NEEDS_CONTEXT);
    sim_current()->owner->flags = flags;
    return CUDA_SUCCESS;
}

EXPORT CUresult cuCtxGetFlags(unsigned *flags)
{
    ENTER(NEEDS_CONTEXT);
    *flags = sim_current()->owner->flags;
    return CUDA_SUCCESS;
}

EXPORT CUresult cuCtxCreate_v2(CUcontext *context, unsigned flags, CUdevice device)
{
    ENTER(NEEDS_INIT);
    *context = new_context();
    (*context)->flags = flags;
    CUresult result = start(*context, device, *context);
    if (result == CUDA_SUCCESS)
        stack[depth++] = *context;
    return result;
}

EXPORT CUresult cuCtxDestroy_v2(CUcontext context)
{
    ENTER(NEEDS_INIT);
    if (!checked(context) || context->primary)
        return CUDA_ERROR_INVALID_CONTEXT;
    stop(context);
    depth -= sim_current() == context;
    return CUDA_SUCCESS;
}

EXPORT CUresult cuCtxDetach(CUcontext context)
{
    return cuCtxDestroy_v2(context);
}

EXPORT CUresult cuGreenCtxCreate(CUgreenCtx *green, CUdevResourceDesc description, CUdevice device,
                                 unsigned flags)
{
    ENTER(NEEDS_INIT);
    if (!description || flags != CU_GREEN_CTX_DEFAULT_STREAM)
        return CUDA_ERROR_INVALID_VALUE;
    CUcontext context = new_context();
    *green = (CUgreenCtx)context;
    CUresult result = retain(device);
    return result == CUDA_SUCCESS ? start(context, device, &primaries[device]) : result;
}

EXPORT CUresult cuGreenCtxDestroy(CUgreenCtx green)
{
    ENTER(NEEDS_INIT);
    CUcontext context = checked((CUcontext)green);
    stop(context);
    return release(context->device);
}

EXPORT CUresult cuCtxFromGreenCtx(CUcontext *context, CUgreenCtx green)
{
    ENTER(NEEDS_INIT);
    *context = checked((CUcontext)green);
    return CUDA_SUCCESS;
}

EXPORT CUresult cuCtxPushCurrent_v2(CUcontext context)
{
    ENTER(NEEDS_INIT);
    stack[depth++] = checked(context);
    return CUDA_SUCCESS;
}

EXPORT CUresult cuCtxPopCurrent_v2(CUcontext *context)
{
    ENTER(NEEDS_INIT);
    if (depth == 0)
        return CUDA_ERROR_INVALID_CONTEXT;
    depth--;
    if (context)
        *context = stack[depth];
    return CUDA_SUCCESS;
}

EXPORT CUresult cuCtxSetCurrent(CUcontext context)
{
    ENTER(NEEDS_INIT);
    depth -= depth > 0;
    if (checked(context))
        stack[depth++] = context;
    return CUDA_SUCCESS;
}

EXPORT CUresult cuCtxGetCurrent(CUcontext *context)
{
    ENTER(NEEDS_INIT);
    *context = sim_current();
    return CUDA_SUCCESS;
}

EXPORT CUresult cuCtxGetDevice(CUdevice *device)
{
    ENTER(NEEDS_CONTEXT);
    *device = sim_current()->device;
    return CUDA_SUCCESS;
}

EXPORT CUresult cuCtxGetId(CUcontext context, unsigned long long *id)
{
    ENTER(context ? NEEDS_INIT : NEEDS_CONTEXT);
    context = context ? checked(context) : sim_current();
    *id = context->id;
    return context->alive ? CUDA_SUCCESS : CUDA_ERROR_CONTEXT_IS_DESTROYED;
}

EXPORT CUresult cuCtxSynchronize(void)
{
    ENTER(NEEDS_CONTEXT);
    CUresult result = sim_invalidate_captures(sim_current()) ?: sim_drain_context(sim_current());
    sim_pool_synchronise(sim_current()->device, NULL);
    return result;
}

/* All simulated memory is reachable from everywhere, and a simulated free ignores peers. */
EXPORT CUresult cuCtxEnablePeerAccess(CUcontext peer, unsigned flags)
{
    ENTER(NEEDS_CONTEXT);
    return checked(peer) == sim_current() || flags ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS;
}

EXPORT CUresult cuCtxDisablePeerAccess(CUcontext peer)
{
    return cuCtxEnablePeerAccess(peer, 0);
}
