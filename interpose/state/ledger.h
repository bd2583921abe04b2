/* The books: counts, the trace, the last frees, losses with a context. Needs the lock. */
#pragma once

#include "interpose/state/context.h"
#include "report/incident.h"
#include "report/record/trace.h"

/* Of a block that has an owner. The stacks are borrowed. */
struct block_info block_info_of(const struct block *block, struct stack *freed);

enum serving {
    SERVED_FROM_CACHE,
    SERVED_BY_DRIVER,
    SERVED_PAST_CACHE, /* by the driver, whatever the settings */
};

enum freeing {
    FREED,             /* after a wait: the pool's, or the driver's */
    FREED_DEFERRED,    /* before the GPU has caught up */
    FREED_IN_STREAM,   /* once a stream gets that far */
    FREED_PAST_CACHE,  /* by the driver, whatever the settings */
    FREED_AFTER_RESET, /* by the driver, which has also destroyed the context since */
    FREED_LATE,        /* in vain, as the driver has shut down */
};

/*
 * The two events that feed the statistics, the reports, the trace and the profile, whatever the
 * kind of memory. The first is told how long the call took, if that is profiled. The second takes
 * over the block's reference to its stack.
 */
void ledger_note_allocation(const struct block *block, enum serving how, uint64_t nanoseconds);
void ledger_note_free(const struct block_info *info, enum freeing how);

/* Counts and remembers the blocks of a heap that is about to be forgotten. FATE_LIVE lists none. */
void ledger_note_loss(const struct heap *heap, enum fate fate);

/* Corrects those counts for a block that has outlived its context. Its stack is borrowed. */
void ledger_note_free_of_survivor(const struct block_info *info);

/* Keeps for the report a block that was live when its context went. */
void ledger_list_lost(const struct block_info *info, enum fate fate);

/* The last block to have been at `address`, if it is remembered, and whether it was ever freed. */
const struct block_info *ledger_recall(uint64_t address, bool *was_freed);

/* Adds each block that was not freed, with `fate` for those that are still live. */
void ledger_list_unfreed(struct groups *groups, enum fate fate);

/* Without the lock. Adds the live blocks of one memory. */
void ledger_find_holders(struct memory memory, struct groups *holders);
