#include "interpose/frameworks/tensors.h"

#include "interpose/checks/post_mortem.h"
#include "interpose/driver/current.h"
#include "interpose/state/unpooled.h"
#include "report/caches/ordered_cache.h"
#include "report/record/profile.h"

#include <errno.h>
#include <stdio.h>

static size_t sums[FRAMEWORK_COUNT][DEVICE_LIMIT] GUARDED;
RESET_IN_CHILD(sums);

/* A forked child frees its parent's tensors, and may have inherited the lock of the stacks. */
static bool is_followed(enum framework framework)
{
    return profile_is_open() && framework_is_followed(profile_framework_state(framework));
}

/* A stack of one made-up frame, which every form of a profile can show as a line. */
RARE static struct stack *make_cache_stack(enum framework framework)
{
    char name[48];
    snprintf(name, sizeof name, "(cached by %s, unused)", framework_name(framework));
    struct frame frame = {
        .module = stack_intern_module(&(struct module){.path = "", .python_function = name})};
    return frame.module ? stack_intern((struct frames){.items = &frame, .count = 1}) : NULL;
}

static struct stack *cache_stack_of(enum framework framework)
{
    static struct stack *_Atomic stacks[FRAMEWORK_COUNT];
    if (!stacks[framework])
        stacks[framework] = make_cache_stack(framework);
    return stacks[framework];
}

NEEDS_LOCK static bool find_parent(uint64_t address, struct parent *parent)
{
    const struct block *block = index_block_containing(&state.index, address);
    const struct block *place = block ?: unpooled_containing(address);
    if (!place || place->state != BLOCK_LIVE || address - place->address >= place->requested)
        return false;
    uint64_t handle = block ? 0 : unpooled_of(place)->parent;
    block = handle ? live_unpooled_at(handle) : place;
    if (!block || block->requested != place->requested)
        return false;
    *parent = (struct parent){.block = block_info_of(block, NULL),
                              .range = {.start = place->address, .size = place->requested}};
    return true;
}

NEEDS_LOCK static void check_sum(enum framework framework, const struct tensor_sum *sum,
                                 size_t change)
{
    if (!sum || (unsigned)sum->device >= DEVICE_LIMIT)
        return;
    sums[framework][sum->device] += change;
    if (sums[framework][sum->device] != sum->bytes)
        caches_abandon(framework);
}

void tensors_note_allocation(struct tensor_call call, const struct tensor_sum *sum)
{
    post_mortem_note_success();
    if (!is_followed(call.framework) || state_is_interrupted())
        return;
    int saved_errno = errno;
    struct tensor tensor = {.framework = call.framework,
                            .name = call.name,
                            .range = call.range,
                            .stack = stack_of_tensor(call.site),
                            .cache_stack = cache_stack_of(call.framework)};
    state_lock();
    if (is_followed(call.framework))
        check_sum(call.framework, sum,
                  caches_add_tensor(&tensor, find_parent) ? call.range.size : 0);
    state_unlock();
    stack_release(tensor.stack);
    errno = saved_errno;
}

void tensors_note_free(enum framework framework, uint64_t name, const struct tensor_sum *sum)
{
    if (!is_followed(framework) || !state_lock_if_safe())
        return;
    if (is_followed(framework))
        check_sum(framework, sum, -caches_remove_tensor(name));
    state_unlock();
}

/* PyTorch uses the current GPU's default pool, and tells it to keep everything. */
static bool ask_if_pytorchs(CUmemoryPool pool, CUdevice *device, cuuint64_t *reserved)
{
    CUmemoryPool usual = NULL;
    cuuint64_t threshold = 0;
    CUstreamCaptureMode mode = current_relax_capture();
    bool is_pytorchs =
        driver.cuCtxGetDevice(device) == CUDA_SUCCESS && (unsigned)*device < DEVICE_LIMIT &&
        driver.cuDeviceGetDefaultMemPool(&usual, *device) == CUDA_SUCCESS && pool == usual &&
        driver.cuMemPoolGetAttribute(pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &threshold) ==
            CUDA_SUCCESS &&
        threshold == UINT64_MAX &&
        driver.cuMemPoolGetAttribute(pool, CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT, reserved) ==
            CUDA_SUCCESS;
    current_restore_capture(mode);
    return is_pytorchs;
}

RARE void tensors_note_pool(CUmemoryPool pool)
{
    CUdevice device = 0;
    cuuint64_t reserved = 0;
    if (!is_followed(PYTORCH) || state_is_interrupted() ||
        !ask_if_pytorchs(pool, &device, &reserved))
        return;
    struct stack *stack = cache_stack_of(PYTORCH);
    state_lock();
    ordered_cache_set(memory_of(MEMORY_STREAM_ORDERED, device), reserved, stack);
    state_unlock();
}
