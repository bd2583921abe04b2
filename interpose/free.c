/* The calls that free. */
#include "interpose/backend.h"
#include "interpose/cache.h"
#include "interpose/idle.h"
#include "interpose/managed.h"
#include "interpose/state.h"
#include "interpose/wait.h"
#include "report/misuse.h"

struct free_call {
    const char *name; /* the runtime's, which most users will know it by */
    enum memory_kind kind;
    uint64_t address;
    CUresult (*async)(CUdeviceptr, CUstream); /* set for a stream-ordered free */
    CUstream stream;
};

static CUresult forward(const struct free_call *call, uint64_t address)
{
    return call->async ? call->async(address, call->stream)
                       : backend_forward_free(call->kind, address);
}

static CUresult free_foreign(const struct free_call *call)
{
    size_t managed = managed_size_at(call->address);
    CUresult result = forward(call, call->address);
    if (result == CUDA_SUCCESS && managed)
        managed_count_free(managed);
    if (result == CUDA_ERROR_INVALID_VALUE && call->address)
        misuse_print(&(struct misuse){.call = call->name, .address = call->address});
    return result;
}

static bool is_misuse(const struct free_call *call, const struct block *block)
{
    return block->state != BLOCK_LIVE || block->address != call->address ||
           heap_of(block->segment)->account->kind != call->kind;
}

static void count_free(struct account *account)
{
    account->stats.frees++;
    state.activity++;
}

static void restore(const struct block *was, bool single_use, context_id id, unsigned number)
{
    struct heap *heap = context_find_heap(id, number);
    struct block *block =
        !heap ? NULL
              : pool_add_live(&heap->pool, was->address, was->size, was->requested, single_use);
    if (block) {
        block->serial = was->serial;
        block->tag = was->tag;
    }
}

/* The next three are entered with the lock held, and drop it. */

/* The driver would accept some of these pointers, so it is asked about one that it will not. */
static CUresult refuse(const struct free_call *call, const struct block *block)
{
    struct misuse misuse = {
        .kind = block->state != BLOCK_LIVE        ? MISUSE_DOUBLE_FREE
                : block->address != call->address ? MISUSE_INTERIOR
                                                  : MISUSE_WRONG_KIND,
        .call = call->name,
        .address = call->address,
        .block_address = block->address,
        .block_size = block->requested,
        .block_is_pinned = heap_of(block->segment)->account->kind == MEMORY_PINNED,
    };
    state_unlock();
    misuse_print(&misuse);
    return forward(call, UNKNOWN_ADDRESS);
}

/* The record goes first: the driver may hand the address out again before the free returns. */
static CUresult free_to_driver(const struct free_call *call, struct block *block)
{
    const struct heap *heap = heap_of(block->segment);
    struct account *account = heap->account;
    context_id id = heap->context->id;
    unsigned number = heap_number(heap);
    bool single_use = block->segment->single_use;
    struct block was = *block;
    pool_forget(block->segment);
    state_unlock();

    CUresult result = call->async ? forward(call, was.address) : backend_free(account, was.address);

    state_enter();
    if (result == CUDA_SUCCESS)
        count_free(account);
    else
        restore(&was, single_use, id, number);
    state_unlock();
    return result;
}

static CUresult free_to_pool(struct block *block)
{
    const struct heap *heap = heap_of(block->segment);
    uint64_t address = block->address;
    uint64_t serial = block->serial;
    block->state = BLOCK_FREEING;
    CUresult result = wait_for_heap(heap);

    /* The context may have been destroyed during the wait, taking the block and the heap along. */
    block = index_block_containing(&state.index, address);
    bool exists = block && block->serial == serial;
    if (exists && result == CUDA_SUCCESS) {
        pool_give(block);
        count_free(heap->account);
        cache_trim(heap->account, heap->context->id);
    } else if (exists) {
        block->state = BLOCK_LIVE;
    }
    state_unlock();
    idle_watch();
    return result;
}

/* What stops this thread from freeing anything: a callback, a fault, a destroyed context. */
static CUresult thread_error(void)
{
    context_id id = 0;
    CUresult result = driver.cuCtxGetId(NULL, &id);
    return result == CUDA_ERROR_INVALID_CONTEXT ? CUDA_SUCCESS : result; /* a free needs none */
}

static CUresult free_block(const struct free_call *call)
{
    CUresult error = thread_error();
    state_enter();
    struct block *block = index_block_containing(&state.index, call->address);
    if (!block) {
        state_unlock();
        return free_foreign(call);
    }
    if (is_misuse(call, block))
        return refuse(call, block);

    bool needs_driver =
        block->segment->single_use || call->async || state_bypasses_pool() || error != CUDA_SUCCESS;
    if (needs_driver && block_fills_segment(block))
        return free_to_driver(call, block);
    if (error == CUDA_SUCCESS)
        return free_to_pool(block);
    state_unlock();
    return error;
}

static CUresult free_async(CUresult (*async)(CUdeviceptr, CUstream), CUdeviceptr address,
                           CUstream stream)
{
    return free_block(&(struct free_call){"cudaFreeAsync", MEMORY_DEVICE, address, async, stream});
}

EXPORT CUresult cuMemFree_v2(CUdeviceptr address)
{
    driver_bind();
    return free_block(
        &(struct free_call){.name = "cudaFree", .kind = MEMORY_DEVICE, .address = address});
}

EXPORT CUresult cuMemFreeHost(void *pointer)
{
    driver_bind();
    return free_block(&(struct free_call){
        .name = "cudaFreeHost", .kind = MEMORY_PINNED, .address = (uintptr_t)pointer});
}

EXPORT CUresult cuMemFreeAsync(CUdeviceptr address, CUstream stream)
{
    driver_bind();
    return free_async(driver.cuMemFreeAsync, address, stream);
}

EXPORT CUresult cuMemFreeAsync_ptsz(CUdeviceptr address, CUstream stream)
{
    driver_bind();
    return free_async(driver.cuMemFreeAsync_ptsz, address, stream);
}
