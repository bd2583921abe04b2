#include "interpose/state/ledger.h"

#include "report/call_timer.h"
#include "report/record/outcome.h"
#include "report/record/profile.h"

#include <stdlib.h>

/* These bound the ledger, however long the process runs. */
enum { SET_COUNT = 1024, SET_SIZE = 8, LOST_GROUP_LIMIT = 10000 };

struct entry {
    struct block_info info;
    bool was_freed;
};

struct ledger {
    struct groups lost;
    /* The last block at each address, newest first: a busy address does not push out the rest. */
    struct entry sets[SET_COUNT][SET_SIZE];
};

/* NULL if the host has no memory for it. */
static struct ledger *open_ledger(void)
{
    if (!state.ledger)
        state.ledger = calloc(1, sizeof *state.ledger);
    return state.ledger;
}

static struct entry *set_for(struct ledger *ledger, uint64_t address)
{
    return ledger->sets[index_hash(address, SET_COUNT)];
}

/* The entry for an address, or else the oldest. */
static struct entry *find_in(struct entry *set, uint64_t address)
{
    struct entry *entry = set;
    while (entry->info.address != address && entry < set + SET_SIZE - 1)
        entry++;
    return entry;
}

/* Takes over the references in `facts`. */
static void remember(const struct block_info *info, bool was_freed)
{
    struct ledger *ledger = open_ledger();
    if (!ledger) {
        block_info_release(info);
        return;
    }
    struct entry *set = set_for(ledger, info->address);
    struct entry *entry = find_in(set, info->address);
    block_info_release(&entry->info);
    for (; entry > set; entry--)
        entry[0] = entry[-1];
    *entry = (struct entry){*info, was_freed};
}

struct block_info block_info_of(const struct block *block, struct stack *freed)
{
    ASSERT_LOCKED();
    return (struct block_info){block->address,   block->serial,
                               block->requested, block_heap(block)->account->memory,
                               block->note,      freed};
}

static void count_miss(struct account *account, size_t size)
{
    struct stats *stats = &account->stats;
    if (size < account->min_pooled)
        stats->too_small++;
    else if (size > account->max_pooled)
        stats->too_large++;
}

void ledger_note_allocation(const struct block *block, enum serving how, uint64_t nanoseconds)
{
    ASSERT_LOCKED();
    const struct heap *heap = block_heap(block);
    struct account *account = heap->account;
    outcome_begin();
    account->stats.allocations++;
    account->stats.hits += how == SERVED_FROM_CACHE;
    if (how != SERVED_FROM_CACHE)
        count_miss(account, block->requested);
    state.activity++;
    TRACE(account, TRACE_ALLOC, .context = heap->context->id, .flags = heap->flags,
          .shape = segment_shape(block->segment), .serial = block->serial,
          .bytes = block->requested, .bypass = how == SERVED_PAST_CACHE);
    if (profile_is_on()) {
        struct block_info info = block_info_of(block, NULL);
        profile_note_allocation(&info, nanoseconds);
    }
}

void ledger_note_free(const struct block_info *info, enum freeing how)
{
    ASSERT_LOCKED();
    struct account *account = state_account(info->memory);
    call_timer_correct_kind(info->memory.kind);
    account->stats.frees++;
    account->stats.late_frees += how == FREED_LATE;
    state.activity++;
    if (how != FREED_AFTER_RESET)
        TRACE(account, TRACE_FREE, .serial = info->serial, .bytes = info->size,
              .bypass = how == FREED_PAST_CACHE || how == FREED_IN_STREAM);
    if (profile_is_on())
        profile_note_free(info->serial);
    stack_retain(info->freed);
    remember(info, true);
}

static struct group group_of(const struct block *block, enum fate fate)
{
    struct block_info info = block_info_of(block, NULL);
    return group_of_block(block->tag & TAG_POSSIBLY_FREED ? FATE_POSSIBLY_FREED : fate, &info);
}

void ledger_list_lost(const struct block_info *info, enum fate fate)
{
    profile_note_loss(info->serial);
    struct ledger *ledger = open_ledger();
    struct group nameless = {fate, info->memory, .blocks = 1, .bytes = info->size};
    if (ledger)
        groups_add(&ledger->lost,
                   ledger->lost.count < LOST_GROUP_LIMIT ? group_of_block(fate, info) : nameless);
    else
        outcome_note_gap(GAP_UNRECORDED);
}

static void note_lost_block(struct account *account, const struct block *block, enum fate fate)
{
    struct block_info info = block_info_of(block, NULL);
    if (block->state == BLOCK_FREEING) {
        ledger_note_free(&info, FREED);
        return;
    }
    account->stats.lost_blocks++;
    account->stats.lost_bytes += block->requested;
    if (fate != FATE_LIVE)
        ledger_list_lost(&info, fate);
    remember(&info, false);
}

void ledger_note_loss(const struct heap *heap, enum fate fate)
{
    FOR_EACH_BLOCK (&state.index, block)
        if (block_heap(block) == heap &&
            (block->state == BLOCK_LIVE || block->state == BLOCK_FREEING))
            note_lost_block(heap->account, block, fate);
}

void ledger_note_free_of_survivor(const struct block_info *info)
{
    struct stats *stats = &state_account(info->memory)->stats;
    stats->lost_blocks--;
    stats->lost_bytes -= info->size;
    stack_retain(info->allocated);
    ledger_note_free(info, FREED_AFTER_RESET);
}

const struct block_info *ledger_recall(uint64_t address, bool *was_freed)
{
    ASSERT_LOCKED();
    const struct entry *entry =
        state.ledger ? find_in(set_for(state.ledger, address), address) : NULL;
    if (!entry || entry->info.address != address)
        return NULL;
    *was_freed = entry->was_freed;
    return &entry->info;
}

void ledger_list_unfreed(struct groups *groups, enum fate fate)
{
    ASSERT_LOCKED();
    for (size_t i = 0; state.ledger && i < state.ledger->lost.count; i++)
        groups_add(groups, state.ledger->lost.items[i]);
    groups->incomplete |= state.ledger && state.ledger->lost.incomplete;
    FOR_EACH_BLOCK (&state.index, block)
        if (block->state == BLOCK_LIVE)
            groups_add(groups, group_of(block, fate));
}

void ledger_find_holders(struct memory memory, struct groups *holders)
{
    state_lock();
    FOR_EACH_BLOCK (&state.index, block)
        if (block->state == BLOCK_LIVE && block_heap(block)->account == state_account(memory))
            groups_add(holders, group_of(block, FATE_LIVE));
    state_unlock();
}
