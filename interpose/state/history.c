#include "interpose/state/history.h"

#include "report/record/outcome.h"

#include <stdlib.h>

/* These limits bound the history, however long the process runs. */
enum { SET_COUNT = 1024, SET_SIZE = 8, LOST_GROUP_LIMIT = 10000 };

struct entry {
    struct block_info info;
    bool was_freed;
};

static struct history {
    struct groups lost;
    /* The last block at each address, newest first: a busy address does not push out the rest. */
    struct entry sets[SET_COUNT][SET_SIZE];
} * history GUARDED;
RESET_IN_CHILD(history);

NEEDS_LOCK static struct entry *set_for(uint64_t address)
{
    return history->sets[index_hash(address, SET_COUNT)];
}

/* The entry for an address, or else the oldest. */
static struct entry *find_in(struct entry *set, uint64_t address)
{
    struct entry *entry = set;
    while (entry->info.address != address && entry < set + SET_SIZE - 1)
        entry++;
    return entry;
}

NEEDS_LOCK static void remember(const struct event *event)
{
    struct entry *set = set_for(event->block.address);
    struct entry *entry = find_in(set, event->block.address);
    block_info_release(&entry->info);
    for (; entry > set; entry--)
        entry[0] = entry[-1];
    *entry = (struct entry){.info = event->block, .was_freed = event_is_free(event)};
    stack_retain(entry->info.freed);
}

NEEDS_LOCK RARE static void add_lost(struct event event)
{
    const struct block_info *block = &event.block;
    enum fate fate = event.type == LOST_BY_RESET ? FATE_SWEPT : FATE_LEAKED;
    struct group nameless = {
        .fate = fate, .memory = block->memory, .blocks = 1, .bytes = block->size};
    groups_add(&history->lost,
               history->lost.count < LOST_GROUP_LIMIT ? group_of_block(fate, block) : nameless);
}

/* False if the host has no memory for the history. */
NEEDS_LOCK static bool open_history(void)
{
    if (!history)
        history = calloc(1, sizeof *history);
    return history != NULL;
}

void history_note(const struct event *event)
{
    if (event_is_loss(event) && open_history())
        add_lost(*event);
    else if (event_is_loss(event))
        outcome_note_gap(GAP_UNRECORDED);
    if (event->account && open_history())
        remember(event);
    else
        stack_release(event->block.allocated);
}

const struct block_info *history_recall(uint64_t address, bool *was_freed)
{
    const struct entry *entry = history ? find_in(set_for(address), address) : NULL;
    if (!entry || entry->info.address != address)
        return NULL;
    *was_freed = entry->was_freed;
    return &entry->info;
}

void history_list_lost(struct groups *groups)
{
    for (size_t i = 0; history && i < history->lost.count; i++)
        groups_add(groups, history->lost.items[i]);
    groups->incomplete |= history && history->lost.incomplete;
}
