#include "interpose/state/unpooled.h"

#include "pool/policy.h"
#include "report/record/outcome.h"

#include <stdlib.h>
#include <sys/param.h>

static size_t largest_mapping GUARDED;

/* The last record to have gone. malloc() and free() would add a sixth to the hooks of a pair. */
static struct unpooled *spare GUARDED;
RESET_IN_CHILD(spare);

/* A trace has no row for a free whose context has gone, since its reset stands for the block. */
NEEDS_LOCK static enum event_type uncount(const struct unpooled *record, enum event_type type)
{
    size_t requested = record->block.requested;
    struct context *context = context_find(record->counted_in);
    if (context)
        policy_note_ordered_free(&context->heaps[MEMORY_STREAM_ORDERED], size_round(requested));
    budget_remove_ordered(&record->account->budget, size_round(requested), requested);
    return context ? type : FREED_AFTER_RESET;
}

NEEDS_LOCK static void discard(struct block *block, enum event_type type, struct stack *stack)
{
    const struct unpooled *record = unpooled_of(block);
    struct event event = event_of(block, record->account ? uncount(record, type) : type, stack);
    events_emit(&event);
    if (record->context)
        record->context->unpooled_count--;
    index_remove_block(&state.index, block);
    if (spare)
        free(spare);
    spare = unpooled_of(block);
}

struct account *unpooled_release_as(enum event_type type, struct stack *stack, uint64_t name,
                                    uint64_t last_serial)
{
    struct block *block = live_unpooled_at(name);
    if (!block || block->serial > last_serial || --unpooled_of(block)->references > 0)
        return NULL;
    struct account *account = block_account(block);
    discard(block, account ? type : FREED, stack);
    return account;
}

void unpooled_release(uint64_t name, uint64_t last_serial)
{
    unpooled_release_as(FREED, NULL, name, last_serial);
}

NEEDS_LOCK RARE static void end(struct block *block)
{
    uint64_t parent = unpooled_of(block)->parent;
    uint64_t serial = block->serial;
    discard(block, FREED, NULL);
    if (parent)
        unpooled_release(parent, serial);
}

/* Returns NULL if the host has no memory. An older block of the name is evidently being freed. */
NEEDS_LOCK static struct unpooled *insert(uint64_t name, size_t size, struct memory memory)
{
    struct block *older = index_unpooled_at(&state.index, name);
    if (older)
        end(older);
    struct unpooled *record = spare ?: malloc(sizeof *record);
    spare = NULL;
    if (!record) {
        outcome_note_gap(GAP_UNRECORDED);
        return NULL;
    }
    /* Every field is named, as in event_of(). */
    *record = (struct unpooled){.block = {.address = name,
                                          .size = 0,
                                          .chain = NULL,
                                          .segment = NULL,
                                          .left = NULL,
                                          .right = NULL,
                                          .state = BLOCK_LIVE,
                                          .tag = 0,
                                          .serial = index_next_serial(&state.index),
                                          .requested = size,
                                          .stack = NULL,
                                          .birth = 0},
                                .memory = memory,
                                .context = NULL,
                                .parent = 0,
                                .references = 1,
                                .account = NULL,
                                .counted_in = NO_CONTEXT};
    index_add_block(&state.index, &record->block);
    return record;
}

void unpooled_add(struct block_info info, struct context *context, uint64_t nanoseconds)
{
    struct unpooled *record = insert(info.address, info.size, info.memory);
    if (!record)
        return;
    record->parent = info.parent;
    record->context = context;
    if (context)
        context->unpooled_count++;
    events_emit_allocation(&record->block, ALLOCATED_BY_DRIVER, info.allocated, nanoseconds);
}

struct block *unpooled_add_counted(uint64_t address, size_t size, struct heap *heap)
{
    struct unpooled *record = insert(address, size, heap->account->memory);
    if (!record)
        return NULL;
    record->account = heap->account;
    record->counted_in = heap->context_id;
    policy_note_ordered_allocation(heap, size);
    budget_add_ordered(&heap->account->budget, size_round(size), size);
    return &record->block;
}

void unpooled_retain(uint64_t name)
{
    struct block *block = live_unpooled_at(name);
    if (block)
        unpooled_of(block)->references++;
}

/* A multicast object has no record, but its mapping may lie between others that one call unmaps. */
void unpooled_map(uint64_t name, uint64_t address, size_t size)
{
    unpooled_add((struct block_info){.address = address, .parent = name, .size = size}, NULL, 0);
    largest_mapping = MAX(largest_mapping, size);
    struct block *parent = live_unpooled_at(name);
    if (!parent || !index_unpooled_at(&state.index, address))
        return;
    unpooled_of(parent)->references++;
    parent->requested = parent->requested ?: size; /* an imported handle comes without a size */
}

void unpooled_unmap(uint64_t address, size_t size, uint64_t last_serial)
{
    for (uint64_t at = address; at - address < size;) {
        struct block *mapping = index_unpooled_at(&state.index, at);
        if (!mapping || !unpooled_of(mapping)->parent)
            return;
        at += mapping->requested;
        if (mapping->serial <= last_serial)
            end(mapping);
    }
}

struct block *unpooled_containing(uint64_t address)
{
    struct block *block = index_unpooled_at(&state.index, address);
    for (size_t back = address % SIZE_PAGE; !block && back < largest_mapping; back += SIZE_PAGE)
        block = index_unpooled_at(&state.index, address - back);
    return block && address - block->address < block->requested ? block : NULL;
}

void unpooled_note_loss(struct context *context, enum event_type loss)
{
    struct block *next = index_block_after(&state.index, NULL);
    for (struct block *block = NULL; context->unpooled_count > 0 && (block = next);) {
        next = index_block_after(&state.index, block);
        if (!block->segment && unpooled_of(block)->context == context)
            discard(block, loss, NULL);
    }
}
