#include "interpose/allocator/track_unpooled.h"

#include "interpose/reclaim/available.h"
#include "interpose/state/lifetime.h"
#include "interpose/state/recorder.h"
#include "interpose/state/unpooled.h"
#include "report/record/outcome.h"

/* A profile says when growth will fill a memory, and no pool sees this growth. */
MAY_DROP_LOCK static void measure_what_is_left(struct memory memory, context_id id)
{
    struct account *account = state_account(memory_bounding(memory));
    if (available_is_due(account))
        available_measure(account, id);
}

void track_allocation_in(context_id id, struct tracked block, const struct site *site)
{
    if (state_is_interrupted() || (unsigned)block.memory.device >= DEVICE_LIMIT) {
        outcome_note_gap(GAP_UNRECORDED);
        return;
    }
    struct block_info info = {.address = block.name,
                              .size = block.size,
                              .memory = block.memory,
                              .allocated = stack_of_allocation(site)};
    state_lock();
    struct context *context = id != NO_CONTEXT ? lifetime_learn(id) : NULL;
    if (block.counts_references && live_unpooled_at(block.name))
        unpooled_retain(block.name);
    else
        unpooled_add(info, block.outlives_context ? NULL : context, block.nanoseconds);
    if (profile_is_on() && context)
        measure_what_is_left(block.memory, context->id);
    state_unlock();
    recorder_start();
    block_info_release(&info);
}

void track_allocation(struct tracked block, const struct site *site)
{
    track_allocation_in(current_id(), block, site);
}

CUresult track_free(uint64_t name, uint64_t last_serial, CUresult result)
{
    if (track_counts_as_freed(result) && state_lock_or_give_up()) {
        unpooled_release(name, last_serial);
        state_unlock();
    }
    return result;
}
