#include "interpose/allocator/free_after_shutdown.h"

#include "interpose/allocator/recycle.h"
#include "interpose/state/unpooled.h"
#include "report/symbols/symbols.h"

enum { FRAME_LIMIT = RUNTIME_FRAMES + 1, SUSPECT_LIMIT = FRAME_LIMIT * PRESERVED_COUNT };

/* The live blocks that a call may be freeing. */
struct suspects {
    size_t count;
    uint64_t addresses[SUSPECT_LIMIT];
};

RARE void free_after_shutdown(uint64_t address)
{
    if (!state_lock_or_give_up())
        return;
    struct block *block = live_pooled_at(address);
    if (block)
        recycle(block, NULL, FREED_LATE, false);
    else
        unpooled_release_as(FREED_LATE, NULL, address, state_last_serial());
    state_unlock();
}

static struct block *live_block_named(uint64_t name)
{
    return live_pooled_at(name) ?: live_unpooled_at(name);
}

WITHOUT_LOCK static void note_possible_frees(const struct suspects *suspects)
{
    if (!state_lock_or_give_up())
        return;
    for (size_t i = 0; i < suspects->count; i++) {
        struct block *block = live_block_named(suspects->addresses[i]);
        if (block)
            block->tag |= TAG_POSSIBLY_FREED;
    }
    state_unlock();
}

/* Leaves out what a register still holds for `caller`, unless that is NULL. */
WITHOUT_LOCK static void find_suspects(struct suspects *suspects, const struct registers *frames,
                                       size_t count, const struct registers *caller)
{
    suspects->count = 0;
    if (!state_lock_or_give_up())
        return;
    for (const struct registers *frame = frames; frame < frames + count; frame++) {
        for (size_t i = 0; i < PRESERVED_COUNT; i++) {
            uint64_t value = frame->preserved[i];
            if ((!caller || value != caller->preserved[i]) && live_block_named(value))
                suspects->addresses[suspects->count++] = value;
        }
    }
    state_unlock();
}

/* A free's argument is the only block that the runtime itself has put into a register. */
WITHOUT_LOCK static void judge_free(const struct registers *frames, size_t count,
                                    const struct registers *caller)
{
    struct suspects suspects;
    find_suspects(&suspects, frames, count, caller);
    if (suspects.count > 0) {
        free_after_shutdown(suspects.addresses[0]);
        return;
    }
    /* The caller may have had the argument in the very register that the runtime keeps it in. */
    find_suspects(&suspects, frames, count, NULL);
    note_possible_frees(&suspects);
}

/*
 * The runtime gives up at this call, and never passes the pointer of a cudaFree() on. But it has
 * kept the pointer in a register, and the stack says which of its functions the program called.
 */
CUresult free_after_shutdown_detect(CUresult result, const struct site *site)
{
    if (result != CUDA_ERROR_DEINITIALIZED)
        return result;
    struct registers frames[FRAME_LIMIT];
    size_t count = unwind_registers(site, frames, FRAME_LIMIT);
    struct suspects suspects;
    find_suspects(&suspects, frames, count, NULL);
    if (suspects.count == 0)
        return result;

    struct stack *stack = stack_of_incident(site);
    struct runtime_call call = symbols_runtime_call(stack);
    stack_release(stack);
    if (call.purpose == CALL_FREES && call.frames < count)
        judge_free(frames, call.frames, &frames[call.frames]);
    else if (call.purpose != CALL_FREES_NOTHING)
        note_possible_frees(&suspects);
    return result;
}
