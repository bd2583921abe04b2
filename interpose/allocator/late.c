#include "interpose/allocator/late.h"

#include "interpose/allocator/recycle.h"
#include "interpose/state/state.h"

enum { REGISTER_LIMIT = 80 };

static void count_as_freed(uint64_t address)
{
    struct block *block = state_live_block_at(address);
    if (block)
        recycle(block, NULL, FREED_LATE, false);
}

RARE void late_free(uint64_t address)
{
    if (!state_enter_or_give_up())
        return;
    count_as_freed(address);
    state_unlock();
}

/*
 * The runtime's cudaFree() gives up at this call, and never passes its pointer on. But it has kept
 * the pointer in a register across the call, so a block that is found there was about to be freed.
 */
__attribute__((noinline)) static void find_the_intended_free(const struct site *site)
{
    uintptr_t values[REGISTER_LIMIT];
    size_t count = unwind_registers(site, values, REGISTER_LIMIT);
    if (!state_enter_or_give_up())
        return;
    for (size_t i = 0; i < count; i++)
        count_as_freed(values[i]);
    state_unlock();
}

CUresult late_note_result(CUresult result, const struct site *site)
{
    if (result == CUDA_ERROR_DEINITIALIZED)
        find_the_intended_free(site);
    return result;
}
