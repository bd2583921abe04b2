#include "interpose/allocator/late.h"

#include "interpose/allocator/recycle.h"

enum { REGISTER_LIMIT = 80 };

RARE void late_free(uint64_t address)
{
    if (!state_enter_or_give_up())
        return;
    struct block *block = state_live_block_at(address);
    if (block)
        recycle(block, NULL, FREED_LATE, false);
    state_unlock();
}

/*
 * The runtime's cudaFree() gives up at this call, and never passes its pointer on. But it has kept
 * the pointer in a register across the call, so a block that is found there was about to be freed.
 */
CUresult late_note_result(CUresult result, const struct site *site)
{
    uintptr_t values[REGISTER_LIMIT];
    size_t count =
        result == CUDA_ERROR_DEINITIALIZED ? unwind_registers(site, values, REGISTER_LIMIT) : 0;
    for (size_t i = 0; i < count; i++)
        late_free(values[i]);
    return result;
}
