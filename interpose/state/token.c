#include "interpose/state/token.h"

#include "interpose/driver/source.h"
#include "interpose/state/claim.h"
#include "interpose/state/state.h"

struct token {
    const struct source *source;
    uint64_t address;
};

/* Device memory is the cheapest, but a free must not fail because one memory is full. */
static CUresult allocate(struct token *token)
{
    CUresult result = CUDA_ERROR_OUT_OF_MEMORY;
    for (size_t kind = 0; kind < KIND_COUNT && result == CUDA_ERROR_OUT_OF_MEMORY; kind++) {
        *token = (struct token){&sources[kinds[kind].origin], 0};
        result = token->source->allocate(&token->address, 1, 0);
    }
    return result;
}

static CUresult release(const struct token *token)
{
    return token->source->free(token->address, 1);
}

static CUresult free_in_threads_mode(void *unused)
{
    (void)unused;
    struct token token;
    CUstreamCaptureMode mode = current_relax_capture();
    CUresult result = allocate(&token);
    current_restore_capture(mode);
    if (result != CUDA_SUCCESS)
        return result;

    result = release(&token);
    if (result != CUDA_SUCCESS) {
        mode = current_relax_capture();
        release(&token);
        current_restore_capture(mode);
    }
    return result;
}

RARE CUresult token_free_for_program(struct context *context)
{
    slow_call_begin(&context->claims[CLAIM_USE]);
    CUresult result = current_run_in(context->handle, free_in_threads_mode, NULL);
    slow_call_end(&context->claims[CLAIM_USE]);
    return result;
}

static CUresult allocate_and_release(void *unused)
{
    (void)unused;
    struct token token;
    return allocate(&token) ?: release(&token);
}

CUresult token_free_for_own_sake(struct context *context)
{
    return claim_run(context, CLAIM_USE, allocate_and_release, NULL);
}
