#include "interpose/checks/guard.h"

#include "interpose/checks/contents.h"
#include "interpose/state/events.h"
#include "report/record/outcome.h"

#include <stdlib.h>

/* Neither zero nor poison, which an overflow may well copy. */
enum { GUARD_BYTE = 0xa5 };

static struct pattern guard_of(const struct block *block)
{
    return (struct pattern){.kind = heap_kind(block_heap(block)),
                            .address = block->address + block->requested,
                            .size = settings.guard,
                            .byte = GUARD_BYTE};
}

/* A block that the pool could not record has no space for a guard. */
CUresult guard_place(uint64_t address)
{
    if (!state_lock_if_safe())
        return CUDA_SUCCESS;
    struct block *block = live_pooled_at(address);
    struct pattern guard = block ? guard_of(block) : (struct pattern){0};
    state_unlock();
    if (!block)
        return CUDA_SUCCESS;

    CUresult result = contents_write_new(guard);
    state_lock();
    block = live_pooled_at(address);
    if (block && result == CUDA_SUCCESS)
        block->tag |= TAG_GUARDED;
    state_unlock();
    return result;
}

/* The block is marked meanwhile, so that a second free cannot take the memory away. */
RARE void guard_check(struct block *block, struct stack *freed)
{
    if (!block || !(block->tag & TAG_GUARDED))
        return;
    struct block_info info = block_info_retain(block_info_of(block, freed));
    block->state = BLOCK_FREEING;
    uint64_t damage = contents_find_damage(block_heap(block)->context, guard_of(block));

    block = live_find_again(info.address, info.serial);
    if (block) {
        block->state = BLOCK_LIVE;
        block->tag &= damage ? ~(unsigned)TAG_GUARDED : ~0U;
    }
    if (damage)
        contents_report_damage(INCIDENT_OVERFLOW, damage, &info);
    block_info_release(&info);
}

/* The index cannot be walked with the lock dropped, so the addresses are copied first. */
void guard_check_all(const struct context *context)
{
    size_t count = 0;
    uint64_t *addresses = calloc(state.index.block_count + 1, sizeof *addresses);
    if (!addresses) {
        outcome_note_gap(GAP_NOT_INSPECTED);
        return;
    }
    FOR_EACH_BLOCK (&state.index, block)
        if (block->segment && block_heap(block)->context == context)
            addresses[count++] = block->address;
    for (size_t i = 0; i < count; i++)
        guard_check(live_pooled_at(addresses[i]), NULL);
    free(addresses);
}
