/* The books: counts, the trace, the last frees, losses with a context. Needs the lock. */
#pragma once

#include "interpose/state/context.h"
#include "report/incident.h"
#include "report/trace.h"

/* Of a block that has an owner. The stacks are borrowed. */
struct block_facts ledger_facts_of(const struct block *block, struct stack *freed);

/* Counts an allocation. `bypass` is for the trace. */
void ledger_note_allocation(const struct block *block, bool hit, bool bypass);

/* For the trace, in which a block ends with its context. */
enum freeing { FREED, FREED_PAST_CACHE, FREED_AFTER_RESET };

/* Counts and remembers a free, and takes over the block's reference to its stack. */
void ledger_note_free(struct account *account, const struct block_facts *facts, enum freeing how);

/* The same for the blocks of a heap that is about to be forgotten. */
void ledger_note_loss(const struct heap *heap, enum fate fate);

/* The last block to have been at `address`, if it is remembered, and whether it was ever freed. */
const struct block_facts *ledger_recall(uint64_t address, bool *was_freed);

/* Adds every block that has not been freed, with `fate` for those that are still live. */
void ledger_list_unfreed(struct groups *groups, enum fate fate);

/* Without the lock. Adds the live blocks of one memory. */
void ledger_find_holders(int device, struct groups *holders);
