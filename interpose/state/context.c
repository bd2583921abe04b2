#include "interpose/state/context.h"

#include "config/host_memory.h"
#include "interpose/allocator/streams.h"
#include "interpose/driver/huge.h"
#include "interpose/hooks/process.h"
#include "interpose/state/claim.h"
#include "interpose/state/closing.h"
#include "interpose/state/ledger.h"
#include "interpose/state/state.h"

#include <stdlib.h>
#include <utlist.h>

struct context_alias {
    context_id id;
    struct context *owner;
    struct context_alias *next;
};

/* What the driver says of the context that owns the current context's memory. */
struct owner {
    CUcontext handle;
    context_id id;
    CUdevice device;
    size_t device_memory, host_memory;
};

static bool current_is_green(void)
{
    CUgreenCtx green = NULL;
    return driver.cuStreamGetGreenCtx(NULL, &green) == CUDA_SUCCESS && green;
}

/* The green context holds a reference too, so this release is never the last. */
static bool find_primary(CUdevice device, CUcontext *handle)
{
    if (driver.cuDevicePrimaryCtxRetain(handle, device) != CUDA_SUCCESS)
        return false;
    return driver.cuDevicePrimaryCtxRelease_v2(device) == CUDA_SUCCESS;
}

static bool ask_for_owner(context_id id, struct owner *owner)
{
    if (current_check(id) != CUDA_SUCCESS ||
        driver.cuCtxGetCurrent(&owner->handle) != CUDA_SUCCESS ||
        driver.cuCtxGetDevice(&owner->device) != CUDA_SUCCESS || owner->device >= DEVICE_LIMIT)
        return false;
    if (current_is_green() && !find_primary(owner->device, &owner->handle))
        return false;
    static _Atomic size_t host_memory;
    if (!host_memory)
        host_memory = host_memory_size("");
    owner->host_memory = host_memory;
    return driver.cuCtxGetId(owner->handle, &owner->id) == CUDA_SUCCESS &&
           driver.cuDeviceTotalMem_v2(&owner->device_memory, owner->device) == CUDA_SUCCESS;
}

static void init_heap(struct heap *heap, struct context *context, struct account *account)
{
    account_init_pool(account, &heap->pool, &state.index);
    heap->context = context;
    heap->account = account;
    heap->needs_prealloc =
        settings.pooling && (account->arena || account->options->prealloc.length > 0);
}

static void open_account(struct account *account, int device, size_t capacity)
{
    if (account->settings)
        return;
    account_open(account, &settings, device, capacity);
    if (settings.trace[0])
        ledger_trace(account, (struct trace_row){TRACE_MEMORY, .bytes = account->capacity});
}

static struct context *add_context(const struct owner *owner)
{
    struct context *context = calloc(1, sizeof *context);
    if (!context)
        return NULL;
    struct account *device = &state.accounts[owner->device];
    struct account *pinned = &state.accounts[PINNED_ACCOUNT];
    open_account(device, owner->device, owner->device_memory);
    open_account(pinned, PINNED_DEVICE, owner->host_memory);

    context->handle = owner->handle;
    context->id = owner->id;
    for (unsigned heap = 0; heap < HEAP_COUNT; heap++)
        init_heap(&context->heaps[heap], context, heap == DEVICE_HEAP ? device : pinned);
    LL_PREPEND(state.contexts, context);
    return context;
}

static void add_alias(context_id id, struct context *owner)
{
    struct context_alias *alias = malloc(sizeof *alias);
    if (!alias)
        return;
    *alias = (struct context_alias){.id = id, .owner = owner};
    LL_PREPEND(state.aliases, alias);
}

/* A reset that the hooks could not follow leaves records under the same handle. */
static void forget_earlier_life(const struct owner *owner)
{
    struct context *context = context_with_handle(owner->handle);
    if (context && context->id < owner->id)
        context_forget(context, FATE_SWEPT);
}

RARE static void get_to_know(context_id id)
{
    /* Asking whether a context is green touches its default stream, which would end a capture. */
    if (state_forbids_waits())
        return;

    struct owner owner;
    state.learners++;
    this_thread.claims++;
    state_unlock();
    process_uses_a_context();
    bool answered = ask_for_owner(id, &owner);
    state_lock();
    this_thread.claims--;
    state.learners--;

    /* A new context can get the handle of one whose teardown has yet to drop its records. */
    if (!answered || !closing_await(owner.handle) || context_find(id))
        return;
    forget_earlier_life(&owner);
    struct context *context = context_find(owner.id) ?: add_context(&owner);
    if (context && id != owner.id)
        add_alias(id, context);
}

struct context *context_await(context_id id)
{
    struct context *context = context_find(id);
    if (!context || !state.closings)
        return context;
    return closing_await(context->handle) ? context_find(id) : NULL;
}

struct heap *context_await_heap(context_id id, unsigned heap)
{
    struct context *context = context_await(id);
    return context ? &context->heaps[heap] : NULL;
}

struct context *context_learn(context_id id)
{
    struct context *context = context_await(id);
    if (context)
        return context;
    get_to_know(id);
    return context_await(id);
}

static CUresult learn_current(void *owner_id)
{
    context_id id = 0;
    if (driver.cuCtxGetId(NULL, &id) != CUDA_SUCCESS || !state_enter())
        return CUDA_SUCCESS;
    const struct context *context = context_learn(id);
    if (context)
        *(context_id *)owner_id = context->id;
    state_unlock();
    return CUDA_SUCCESS;
}

context_id context_learn_handle(CUcontext handle)
{
    context_id id = NO_CONTEXT;
    if (handle)
        current_run_in(handle, learn_current, &id);
    else
        learn_current(&id);
    return id;
}

struct context *context_find(context_id id)
{
    struct context *context = NULL;
    LL_SEARCH_SCALAR(state.contexts, context, id, id);
    if (context)
        return context;
    struct context_alias *alias = NULL;
    LL_SEARCH_SCALAR(state.aliases, alias, id, id);
    return alias ? alias->owner : NULL;
}

struct context *context_with_handle(CUcontext handle)
{
    struct context *context = NULL;
    LL_SEARCH_SCALAR(state.contexts, context, handle, handle);
    return context;
}

context_id context_id_from(context_id least)
{
    context_id lowest = NO_CONTEXT;
    const struct context *context = NULL;
    LL_FOREACH (state.contexts, context)
        if (context->id >= least && context->id < lowest)
            lowest = context->id;
    return lowest;
}

void context_forget_aliases(void)
{
    struct context_alias *alias = NULL;
    struct context_alias *next = NULL;
    LL_FOREACH_SAFE (state.aliases, alias, next)
        free(alias);
    state.aliases = NULL;
}

void context_remove_peer(struct context *owner, const struct context *peer)
{
    for (size_t i = 0; i < owner->peer_count; i++)
        if (owner->peers[i] == peer)
            owner->peers[i] = owner->peers[--owner->peer_count];
}

static void forget_heap(struct heap *heap, enum fate fate)
{
    heap->account->budget.reserved -= heap->reserved;
    /* Each step below walks the whole index, and most heaps are never used. */
    if (heap->pool.segment_count == 0)
        return;
    ledger_note_loss(heap, fate);
    if (settings.huge_pages)
        huge_unmap_all(heap);
    pool_forget_all(&heap->pool);
}

void context_forget(struct context *context, enum fate fate)
{
    context_forget_aliases();
    streams_forget(context);
    LL_DELETE(state.contexts, context);
    struct context *owner = NULL;
    LL_FOREACH (state.contexts, owner)
        context_remove_peer(owner, context);
    FOR_EACH_HEAP (context, heap)
        forget_heap(heap, fate);
    if (settings.trace[0])
        ledger_trace(context->heaps[DEVICE_HEAP].account,
                     (struct trace_row){TRACE_RESET, .context = context->id});
    markers_forget(&context->markers);
    if (context_is_claimed(context))
        LL_PREPEND(state.abandoned, context);
    else
        free(context);
}
