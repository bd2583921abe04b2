/* The calls that allocate. They wait for no kernel, except to recover from out-of-memory. */
#include "interpose/backend.h"
#include "interpose/cache.h"
#include "interpose/contents.h"
#include "interpose/defer.h"
#include "interpose/guard.h"
#include "interpose/ledger.h"
#include "interpose/prealloc.h"
#include "interpose/state.h"
#include "interpose/stragglers.h"

struct request {
    unsigned heap; /* DEVICE_HEAP, or the flags of pinned memory */
    size_t size;
    context_id context;
    struct stack *stack;
};

/* What to ask of the driver when the cache has nothing. */
struct miss {
    struct account *account; /* NULL if the pool cannot keep track of the block */
    size_t best_size, least_size;
    bool single_use;
    bool bypass;
};

static struct heap *find_heap(const struct request *request)
{
    struct context *context = context_learn(request->context);
    return context && !state.stopped ? &context->heaps[request->heap] : NULL;
}

/* Takes the lock, and returns with it. */
static struct heap *enter_heap(const struct request *request)
{
    state_enter();
    struct heap *heap = find_heap(request);
    if (!heap || !heap->needs_prealloc || state_bypasses_pool())
        return heap;
    prealloc_heap(heap);
    return find_heap(request);
}

static bool is_pooled(const struct heap *heap, size_t size)
{
    return heap && !state_bypasses_pool() && size <= heap->account->max_pooled;
}

static uint64_t hand_over(const struct request *request, struct block *block, bool hit, bool bypass)
{
    block->note = stack_retain(request->stack);
    ledger_note_allocation(block, hit, bypass);
    return block->address;
}

RARE static struct miss miss_in(const struct heap *heap, size_t size)
{
    if (is_pooled(heap, size))
        return (struct miss){heap->account, pool_segment_size(&heap->pool, size),
                             pool_least_segment_size(&heap->pool, size), .single_use = false};
    size_t padded = heap && size <= SIZE_POOLABLE_MAX ? size + heap->pool.padding : size;
    return (struct miss){heap ? heap->account : NULL, padded, padded, .single_use = true,
                         .bypass = state_bypasses_pool()};
}

static bool take_cached(const struct request *request, uint64_t *address, struct miss *miss)
{
    size_t size = request->size;
    struct heap *heap = enter_heap(request);
    struct block *block = is_pooled(heap, size) ? pool_take(&heap->pool, size) : NULL;
    if (!block && is_pooled(heap, size) && defer_should_poll(heap, size)) {
        defer_poll(request->context);
        heap = find_heap(request);
        block = is_pooled(heap, size) ? pool_take(&heap->pool, size) : NULL;
    }
    if (block)
        *address = hand_over(request, block, true, false);
    else
        *miss = miss_in(heap, size);
    state_unlock();
    return block != NULL;
}

/* The free parts of segments that are in use cannot go back to the driver, but can be used here. */
static bool take_leftover(const struct request *request, uint64_t *address)
{
    state_enter();
    struct heap *heap = request->size <= SIZE_POOLABLE_MAX ? find_heap(request) : NULL;
    struct block *block = heap ? pool_take_any(&heap->pool, request->size) : NULL;
    if (block)
        *address = hand_over(request, block, true, false);
    state_unlock();
    return block != NULL;
}

static bool record(const struct request *request, const struct miss *miss, struct extent extent)
{
    state_enter();
    struct context *context = context_learn(request->context);
    struct heap *heap = context ? &context->heaps[request->heap] : NULL;
    struct block *block = !heap ? NULL
                                : pool_add_live(&heap->pool, extent.address, extent.size,
                                                request->size, miss->single_use);
    if (block) {
        block->segment->tag = extent.huge ? SEGMENT_HUGE : 0;
        hand_over(request, block, false, miss->bypass);
    }
    state_unlock();
    return block != NULL;
}

static CUresult ask_driver(const struct request *request, const struct miss *miss,
                           struct extent *extent)
{
    struct account *account = miss->account;
    unsigned heap = request->heap;
    /* Emptying the cache cannot help a request that is larger than the whole memory. */
    bool could_fit = !account || request->size <= account->capacity;
    /* Pinned memory needs page tables on every GPU; device memory competes only with its own. */
    const struct account *rival = heap == DEVICE_HEAP ? account : NULL;

    extent->huge = settings.huge_pages && settings.pooling && account && could_fit && !miss->bypass;
    extent->size = miss->best_size;
    if (miss->best_size > miss->least_size &&
        backend_allocate(account, heap, extent) == CUDA_SUCCESS)
        return CUDA_SUCCESS;
    extent->size = miss->least_size;
    return could_fit ? WITH_ROOM(rival, backend_allocate(account, heap, extent))
                     : backend_allocate(account, heap, extent);
}

RARE static CUresult take_new(const struct request *request, const struct miss *miss,
                              uint64_t *address)
{
    struct extent extent = {.address = *address};
    CUresult result = ask_driver(request, miss, &extent);
    *address = extent.address;
    if (result == CUDA_ERROR_OUT_OF_MEMORY && miss->account && take_leftover(request, address))
        return CUDA_SUCCESS;
    /* Without a record the block is simply the driver's, and its free will be forwarded. */
    if (result != CUDA_SUCCESS || !miss->account || record(request, miss, extent) || !extent.huge)
        return result;
    backend_free(miss->account, extent); /* but the driver cannot free this one */
    return CUDA_ERROR_OUT_OF_MEMORY;
}

RARE static void report_out_of_memory(const struct request *request, const struct account *account,
                                      const struct site *site)
{
    struct incident incident = {
        .kind = INCIDENT_OUT_OF_MEMORY,
        .call = request->heap == DEVICE_HEAP ? "cudaMalloc" : "cudaMallocHost",
        .stack = stack_of_incident(site),
        .block = {.size = request->size, .device = account->device},
    };
    incident_report(&incident, ledger_find_holders);
    stack_release(incident.stack);
}

/* GPUPOOL_FILL and GPUPOOL_GUARD. */
RARE static CUresult prepare(const struct request *request, uint64_t address)
{
    enum memory_kind kind = request->heap == DEVICE_HEAP ? MEMORY_DEVICE : MEMORY_PINNED;
    struct pattern whole = {kind, address, request->size, settings.fill == FILL_ZERO ? 0 : POISON};
    CUresult result = settings.fill == FILL_NONE ? CUDA_SUCCESS : contents_write_new(whole);
    if (result == CUDA_SUCCESS && settings.guard)
        result = guard_place(address);
    if (result != CUDA_SUCCESS)
        cuMemFree_v2(address); /* only a write to a device can fail */
    return result;
}

FLAT static CUresult allocate(unsigned heap, size_t size, uint64_t *address,
                              const struct site *site)
{
    struct request request = {.heap = heap, .size = size};
    struct miss miss = {.least_size = size};
    stragglers_thread_uses_cuda = true;
    /*
     * This one cheap call fails whenever an allocation must: with no context or a destroyed one,
     * in a callback, after a fork, after a fault. The driver then gives its own answer.
     */
    bool usable = driver.cuCtxGetId(NULL, &request.context) == CUDA_SUCCESS;
    request.stack = usable ? stack_of_allocation(site) : NULL;

    CUresult result = CUDA_SUCCESS;
    if (!usable || !take_cached(&request, address, &miss))
        result = take_new(&request, &miss, address);
    stack_release(request.stack);
    if (result == CUDA_ERROR_OUT_OF_MEMORY && miss.account)
        report_out_of_memory(&request, miss.account, site);
    if (result == CUDA_SUCCESS && (settings.fill != FILL_NONE || settings.guard))
        result = prepare(&request, *address);
    return result;
}

static CUresult allocate_device(CUdeviceptr *out, size_t size, const struct site *site)
{
    uint64_t address = *out;
    CUresult result = allocate(DEVICE_HEAP, size, &address, site);
    *out = address;
    return result;
}

static CUresult allocate_pinned(void **out, size_t size, unsigned flags, const struct site *site)
{
    uint64_t address = (uintptr_t)*out;
    CUresult result = allocate(flags, size, &address, site);
    *out = host_pointer(address);
    return result;
}

EXPORT CUresult cuMemAlloc_v2(CUdeviceptr *out, size_t size)
{
    driver_bind();
    return out && size ? allocate_device(out, size, CALL_SITE) : driver.cuMemAlloc_v2(out, size);
}

EXPORT CUresult cuMemAllocHost_v2(void **out, size_t size)
{
    driver_bind();
    if (!out || !size)
        return driver.cuMemAllocHost_v2(out, size);
    return allocate_pinned(out, size, 0, CALL_SITE);
}

EXPORT CUresult cuMemHostAlloc(void **out, size_t size, unsigned flags)
{
    driver_bind();
    if (!out || !size || (flags & ~(unsigned)PINNED_FLAGS))
        return driver.cuMemHostAlloc(out, size, flags);
    return allocate_pinned(out, size, flags, CALL_SITE);
}

/* The driver's pitch for a row, or 0 if it would not allocate one. */
static size_t pitch_for(size_t width, unsigned element_size)
{
    CUdevice device = 0;
    int alignment = 0;
    if ((element_size != 4 && element_size != 8 && element_size != 16) ||
        width > SIZE_POOLABLE_MAX || driver.cuCtxGetDevice(&device) != CUDA_SUCCESS ||
        driver.cuDeviceGetAttribute(&alignment, CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT, device) !=
            CUDA_SUCCESS ||
        alignment <= 0)
        return 0;
    size_t unit = (size_t)alignment;
    return (width + unit - 1) / unit * unit;
}

EXPORT CUresult cuMemAllocPitch_v2(CUdeviceptr *out, size_t *out_pitch, size_t width, size_t height,
                                   unsigned element_size)
{
    driver_bind();
    size_t pitch = pitch_for(width, element_size);
    size_t size = 0;
    if (!out || !out_pitch || __builtin_mul_overflow(pitch, height, &size) || size == 0)
        return driver.cuMemAllocPitch_v2(out, out_pitch, width, height, element_size);
    CUresult result = allocate_device(out, size, CALL_SITE);
    if (result == CUDA_SUCCESS)
        *out_pitch = pitch;
    return result;
}
