#include "interpose/state/claim.h"

#include "interpose/state/closing.h"

struct errand {
    context_id id;
    CUresult (*call)(void *);
    void *argument;
};

void claim_begin(struct context *context, enum claim claim)
{
    context->claims[claim]++;
    this_thread.claims++;
    state_unlock();
}

void claim_end(struct context *context, enum claim claim)
{
    state_lock();
    this_thread.claims--;
    state_count_down(&context->claims[claim]);
}

static CUresult run_errand(void *data)
{
    const struct errand *errand = data;
    CUstreamCaptureMode mode = current_relax_capture();
    CUresult result = current_check(errand->id) ?: errand->call(errand->argument);
    current_restore_capture(mode);
    return result;
}

RARE CUresult claim_run(struct context *context, enum claim claim, CUresult (*call)(void *),
                        void *argument)
{
    if (closing_bars(context->handle))
        return CUDA_ERROR_CONTEXT_IS_DESTROYED;
    claim_begin(context, claim);
    CUresult result =
        current_run_in(context->handle, run_errand, &(struct errand){context->id, call, argument});
    claim_end(context, claim);
    return result;
}
