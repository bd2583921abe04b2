#include "interpose/checks/quarantine.h"

#include "interpose/checks/contents.h"

#include <stdlib.h>
#include <utlist.h>

/* The record may outlast its block, which goes if the context does. */
struct quarantined {
    struct block_info info;
    size_t size;
    bool is_poisoned;
    struct quarantined *prev, *next;
};

static struct block *block_of(const struct quarantined *entry)
{
    return live_find_again(entry->info.address, entry->info.serial);
}

static struct pattern poison_for(const struct block *block)
{
    return (struct pattern){.kind = heap_kind(block_heap(block)),
                            .address = block->address,
                            .size = block->requested,
                            .byte = POISON};
}

static struct quarantined *unlist(struct account *account, struct quarantined *entry)
{
    DL_DELETE(account->quarantine, entry);
    account->quarantine_bytes -= entry->size;
    return entry;
}

MAY_DROP_LOCK static void release(struct quarantined *entry)
{
    struct block *block = block_of(entry);
    uint64_t damage = 0;
    if (block && entry->is_poisoned) {
        damage = contents_find_damage(block_heap(block)->context, poison_for(block));
        block = block_of(entry);
    }
    if (block)
        pool_give(block);
    if (damage)
        contents_report_damage(INCIDENT_WRITE_AFTER_FREE, damage, &entry->info);
    block_info_release(&entry->info);
    free(entry);
}

RARE bool quarantine_admit(struct block *block, struct block_info info)
{
    const struct heap *heap = block_heap(block);
    struct account *account = heap->account;
    size_t limit = heap->modes.quarantine;
    /* A block above the limit would push out every other block, and then itself. */
    struct quarantined *entry =
        block->size <= limit && !state.exiting ? malloc(sizeof *entry) : NULL;
    if (!entry)
        return false;

    *entry = (struct quarantined){.info = block_info_retain(info), .size = block->size};
    pool_withhold(block);
    if (settings.fill == FILL_POISON)
        entry->is_poisoned = contents_write(heap->context, poison_for(block));
    DL_APPEND(account->quarantine, entry);
    account->quarantine_bytes += entry->size;
    while (account->quarantine_bytes > limit)
        release(unlist(account, account->quarantine));
    return true;
}

static bool belongs_to(const struct quarantined *entry, const struct context *context)
{
    const struct block *block = block_of(entry);
    return !context || !block || block_heap(block)->context == context;
}

void quarantine_empty(const struct account *only, const struct context *context)
{
    /* Gathered first, as other threads may keep freeing. */
    struct quarantined *leaving = NULL;
    struct quarantined *entry = NULL;
    struct quarantined *next = NULL;
    FOR_EACH_ACCOUNT (account) {
        DL_FOREACH_SAFE (account->quarantine, entry, next) {
            if ((!only || memory_competes(account->memory, only->memory)) &&
                belongs_to(entry, context)) {
                unlist(account, entry);
                DL_APPEND(leaving, entry);
            }
        }
    }
    DL_FOREACH_SAFE (leaving, entry, next)
        release(entry);
}

const struct block_info *quarantine_recall(uint64_t address)
{
    const struct block *block = index_block_containing(&state.index, address);
    if (!block || block->state != BLOCK_WITHHELD || block->address != address)
        return NULL;
    const struct quarantined *entry = NULL;
    DL_SEARCH_SCALAR(block_heap(block)->account->quarantine, entry, info.serial, block->serial);
    return entry ? &entry->info : NULL;
}
