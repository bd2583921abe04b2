/* What the records say of an address, for a query to correct the driver's answer with. */
#pragma once

#include "interpose/state/context.h"

enum purpose {
    LOOK,
    IDENTIFY, /* reveals or changes something that the block's next owner must not inherit */
    EXPORT_BY_IPC,
};

struct view {
    uint64_t target; /* the address to ask the driver about */
    bool live;
    bool carved; /* from a segment that is shared, or has been: its identity is not the block's */
    const struct account *account;
    uint64_t base, serial;
    size_t size;
    unsigned flags;
    bool is_registered; /* by the pool, with flags of its own */
    bool has_own_memops, syncs_memops;
};

/* Looking at the same address again does not take the lock. */
WITHOUT_LOCK struct view view_of(uint64_t address, enum purpose purpose);
WITHOUT_LOCK void view_note_sync_memops(uint64_t address, bool on);

/* Invalidates the threads' views of a block that is being freed. */
NEEDS_LOCK static inline void view_forget(const struct block *block)
{
    if (block->tag & TAG_VIEWED)
        state.index.epoch++;
}
