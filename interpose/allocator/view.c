#include "interpose/allocator/view.h"

#include "interpose/state/closing.h"

enum { RECENT_COUNT = 8 };
#define NO_EPOCH UINT64_MAX

/* Sets `target`, and returns the block if the program holds that address. */
MAY_DROP_LOCK static struct block *find_live(uint64_t address, uint64_t *target)
{
    struct block *block = closing_await_block(address);
    /* The driver's answer is right for a handle. */
    if (block && block->segment->has_shape)
        block = NULL;
    bool live = block && block->state == BLOCK_LIVE && address - block->address < block->requested;
    *target = block && !live ? UNKNOWN_ADDRESS : address;
    return live ? block : NULL;
}

/* Of a kind that is always carved, a block need not own its segment even if it fills it. */
static bool is_carved(const struct block *block)
{
    if (heap_kind(block_heap(block))->carving == CARVE_NEVER)
        return !block_fills_segment(block);
    return !block->segment->single_use;
}

static void reveal(struct block *block, enum purpose purpose)
{
    block->segment->single_use = true;
    block->tag |= TAG_IDENTIFIED;
    /*
     * An importer maps the slack too, but knows only the size that was asked for. UCX then has to
     * empty its whole cache of mappings. So a program that exports reused blocks gets exact fits.
     */
    if (purpose == EXPORT_BY_IPC && pool_slack_of(block) > 0)
        block_heap(block)->account->budget.slack_limit = 0;
}

/* Sets `epoch` to that for which the view holds, unless the view may change within one. */
WITHOUT_LOCK static struct view look_up(uint64_t address, enum purpose purpose, uint64_t *epoch)
{
    struct view view = {.target = address};
    if (!state_lock_if_safe())
        return view;
    struct block *block = find_live(address, &view.target);
    if (block) {
        view.is_registered = block->segment->origin == ORIGIN_HUGE_PAGES;
        view.live = true;
        view.account = block_heap(block)->account;
        view.carved = is_carved(block);
        view.base = block->address;
        view.serial = block->serial;
        view.size = block->requested;
        view.flags = block_heap(block)->flags;
        view.has_own_memops = block->segment->tag & SEGMENT_SYNC_MEMOPS;
        view.syncs_memops = block->tag & TAG_SYNC_MEMOPS;
        if (purpose != LOOK && !view.carved &&
            kinds[view.account->memory.kind].carving == CARVE_NEVER)
            reveal(block, purpose);
        block->tag |= TAG_VIEWED;
    }
    if (view.target == address && !closing_is_under_way())
        *epoch = state.index.epoch;
    state_unlock();
    return view;
}

struct view view_of(uint64_t address, enum purpose purpose)
{
    static _Thread_local struct recent {
        uint64_t epoch;
        struct view view;
    } recents[RECENT_COUNT];
    static _Thread_local atomic_bool is_in_use; /* by the call beneath a signal handler */

    uint64_t epoch = NO_EPOCH;
    if (purpose != LOOK || atomic_exchange(&is_in_use, true))
        return look_up(address, purpose, &epoch);
    struct recent *recent = &recents[index_hash(address, RECENT_COUNT)];
    if (recent->view.target != address || recent->epoch != state_epoch()) {
        recent->view = look_up(address, LOOK, &epoch);
        recent->epoch = epoch;
    }
    struct view view = recent->view;
    atomic_store_explicit(&is_in_use, false, memory_order_release);
    return view;
}

void view_note_sync_memops(uint64_t address, bool on)
{
    state_lock();
    struct block *block = find_live(address, &address);
    if (block) {
        state_end_epoch(); /* the segment's other blocks change too */
        block->segment->tag |= SEGMENT_SYNC_MEMOPS;
        block->tag = on ? block->tag | TAG_SYNC_MEMOPS : block->tag & ~(unsigned)TAG_SYNC_MEMOPS;
    }
    state_unlock();
}
