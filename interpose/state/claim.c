#include "interpose/state/claim.h"

#include "interpose/state/closing.h"

struct context_call {
    context_id id;
    CUresult (*call)(void *);
    void *argument;
};

static CUresult call_in_context(void *data)
{
    const struct context_call *request = data;
    CUstreamCaptureMode mode = current_relax_capture();
    CUresult result = current_check(request->id) ?: request->call(request->argument);
    current_restore_capture(mode);
    return result;
}

RARE CUresult claim_run(struct context *context, enum claim claim, CUresult (*call)(void *),
                        void *argument)
{
    if (closing_bars(context->handle))
        return CUDA_ERROR_CONTEXT_IS_DESTROYED;
    state_claim_and_unlock(&context->claims[claim]);
    CUresult result = current_run_in(
        context->handle, call_in_context,
        &(struct context_call){.id = context->id, .call = call, .argument = argument});
    state_lock_and_unclaim(&context->claims[claim]);
    return result;
}
