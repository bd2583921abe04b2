/* What can be asked of a stream, and the one attribute that can be set. */
#include "tests/sim/sim.h"

EXPORT CUresult cuStreamGetCtx(CUstream stream, CUcontext *context)
{
    ENTER(NEEDS_CONTEXT);
    *context = sim_stream(stream)->context;
    return CUDA_SUCCESS;
}

EXPORT CUresult cuStreamGetGreenCtx(CUstream stream, CUgreenCtx *green)
{
    ENTER(NEEDS_CONTEXT);
    CUcontext context = sim_stream(stream)->context;
    *green = context->owner != context ? (CUgreenCtx)context : NULL;
    /* The query counts as a use of the default stream, which a capture does not survive. */
    return stream ? CUDA_SUCCESS : sim_invalidate_captures(context->owner);
}

EXPORT CUresult cuStreamGetFlags(CUstream stream, unsigned *flags)
{
    ENTER(NEEDS_CONTEXT);
    if (sim_stream(stream)->capture) {
        sim_stream(stream)->capture = CU_STREAM_CAPTURE_STATUS_INVALIDATED;
        return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
    }
    *flags = sim_stream(stream)->flags;
    return CUDA_SUCCESS;
}

EXPORT CUresult cuStreamGetPriority(CUstream stream, int *priority)
{
    ENTER(NEEDS_CONTEXT);
    *priority = sim_stream(stream)->priority;
    return CUDA_SUCCESS;
}

EXPORT CUresult cuStreamGetId(CUstream stream, unsigned long long *id)
{
    ENTER(NEEDS_CONTEXT);
    *id = sim_stream(stream)->id;
    return CUDA_SUCCESS;
}

EXPORT CUresult cuStreamGetAttribute(CUstream stream, CUstreamAttrID name, CUstreamAttrValue *value)
{
    ENTER(NEEDS_CONTEXT);
    value->syncPolicy = sim_stream(stream)->policy ?: CU_SYNC_POLICY_AUTO;
    return name == CU_STREAM_ATTRIBUTE_SYNCHRONIZATION_POLICY ? CUDA_SUCCESS
                                                              : CUDA_ERROR_INVALID_VALUE;
}

EXPORT CUresult cuStreamSetAttribute(CUstream stream, CUstreamAttrID name,
                                     const CUstreamAttrValue *value)
{
    ENTER(NEEDS_CONTEXT);
    sim_stream(stream)->policy = value->syncPolicy;
    return name == CU_STREAM_ATTRIBUTE_SYNCHRONIZATION_POLICY ? CUDA_SUCCESS
                                                              : CUDA_ERROR_INVALID_VALUE;
}

EXPORT CUresult cuStreamCopyAttributes(CUstream stream, CUstream source)
{
    ENTER(NEEDS_CONTEXT);
    sim_stream(stream)->policy = sim_stream(source)->policy;
    return CUDA_SUCCESS;
}
