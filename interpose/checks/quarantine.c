#include "interpose/checks/quarantine.h"

#include "interpose/checks/contents.h"
#include "interpose/checks/misuse.h"
#include "interpose/state/state.h"

#include <stdlib.h>
#include <utlist.h>

/* It may outlast its block, which goes if the context does. */
struct inmate {
    struct block_facts facts;
    size_t size;
    bool is_poisoned;
    struct inmate *prev, *next;
};

static struct block *block_of(const struct inmate *inmate)
{
    return state_find_again(inmate->facts.address, inmate->facts.serial);
}

static struct pattern poison_for(const struct block *block)
{
    return (struct pattern){heap_of(block->segment)->account->kind, block->address,
                            block->requested, POISON};
}

static struct inmate *unlist(struct account *account, struct inmate *inmate)
{
    DL_DELETE(account->quarantine, inmate);
    account->quarantined -= inmate->size;
    return inmate;
}

static void release(struct inmate *inmate)
{
    struct block *block = block_of(inmate);
    uint64_t damage = 0;
    if (block && inmate->is_poisoned) {
        damage = contents_find_damage(heap_of(block->segment)->context, poison_for(block));
        block = block_of(inmate);
    }
    if (block)
        pool_give(block);
    if (damage)
        misuse_by_writing(INCIDENT_WRITE_AFTER_FREE, damage, &inmate->facts);
    facts_release(&inmate->facts);
    free(inmate);
}

RARE bool quarantine_admit(struct block *block, const struct block_facts *facts)
{
    const struct heap *heap = heap_of(block->segment);
    struct account *account = heap->account;
    size_t limit = amount_of(settings.quarantine, account->capacity);
    /* A block above the limit would push out every other block, and then itself. */
    struct inmate *inmate = block->size <= limit && !state.exiting ? malloc(sizeof *inmate) : NULL;
    if (!inmate)
        return false;

    *inmate = (struct inmate){.facts = facts_retain(*facts), .size = block->size};
    pool_withhold(block);
    if (settings.fill == FILL_POISON)
        inmate->is_poisoned = contents_write(heap->context, poison_for(block));
    DL_APPEND(account->quarantine, inmate);
    account->quarantined += inmate->size;
    while (account->quarantined > limit)
        release(unlist(account, account->quarantine));
    return true;
}

static bool belongs_to(const struct inmate *inmate, const struct context *context)
{
    const struct block *block = block_of(inmate);
    return !context || !block || heap_of(block->segment)->context == context;
}

void quarantine_empty(const struct account *only, const struct context *context)
{
    /* Gathered first, as other threads may keep freeing. */
    struct inmate *leaving = NULL;
    struct inmate *inmate = NULL;
    struct inmate *next = NULL;
    FOR_EACH_ACCOUNT (account) {
        DL_FOREACH_SAFE (account->quarantine, inmate, next) {
            if ((!only || account == only) && belongs_to(inmate, context)) {
                unlist(account, inmate);
                DL_APPEND(leaving, inmate);
            }
        }
    }
    DL_FOREACH_SAFE (leaving, inmate, next)
        release(inmate);
}

const struct block_facts *quarantine_recall(uint64_t address)
{
    const struct block *block = index_block_containing(&state.index, address);
    if (!block || block->state != BLOCK_WITHHELD || block->address != address)
        return NULL;
    const struct inmate *inmate = NULL;
    DL_SEARCH_SCALAR(heap_of(block->segment)->account->quarantine, inmate, facts.serial,
                     block->serial);
    return inmate ? &inmate->facts : NULL;
}
