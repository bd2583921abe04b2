#include "interpose/state/unpooled.h"

#include "report/record/outcome.h"

#include <stdlib.h>
#include <sys/param.h>

static size_t largest_mapping GUARDED;

NEEDS_LOCK static void discard(struct block *block, enum event_type type)
{
    const struct unpooled *record = unpooled_of(block);
    struct event event = event_of(block, record->is_survivor ? FREED_SURVIVOR : type, NULL);
    events_emit(&event);
    if (record->context)
        record->context->unpooled_count--;
    index_remove_block(&state.index, block);
    free(block);
}

void unpooled_release(uint64_t name, uint64_t last_serial)
{
    struct block *block = live_unpooled_at(name);
    if (block && block->serial <= last_serial && --unpooled_of(block)->references == 0)
        discard(block, FREED);
}

NEEDS_LOCK static void end(struct block *block)
{
    uint64_t parent = unpooled_of(block)->parent;
    uint64_t serial = block->serial;
    discard(block, FREED);
    if (parent)
        unpooled_release(parent, serial);
}

/* NULL if the host has no memory. */
NEEDS_LOCK static struct unpooled *create(const struct block_info *info, struct context *context)
{
    struct unpooled *record = malloc(sizeof *record);
    if (!record) {
        outcome_note_gap(GAP_UNRECORDED);
        return NULL;
    }
    *record = (struct unpooled){
        .block = {.address = info->address,
                  .state = BLOCK_LIVE,
                  .serial = info->serial ?: ++state.index.last_serial,
                  .requested = info->size,
                  .birth = info->birth},
        .memory = info->memory,
        .context = context,
        .parent = info->parent,
        .references = 1,
    };
    return record;
}

/* An older block of the same name is evidently being freed. */
NEEDS_LOCK static bool insert_or_free(struct unpooled *record)
{
    struct block *older = index_unpooled_at(&state.index, record->block.address);
    if (older)
        end(older);
    if (index_add_block(&state.index, &record->block)) {
        if (record->context)
            record->context->unpooled_count++;
        return true;
    }
    outcome_note_gap(GAP_UNRECORDED);
    free(record);
    return false;
}

void unpooled_add(struct block_info info, struct context *context, uint64_t nanoseconds)
{
    struct unpooled *record = create(&info, context);
    if (record && insert_or_free(record))
        events_emit_allocation(&record->block, ALLOCATED_BY_DRIVER, info.allocated, nanoseconds);
}

/* Adding to the index would disturb the walk, so the copies wait in a chain of their own. */
void unpooled_adopt(const struct heap *heap)
{
    struct block *copies = NULL;
    FOR_EACH_BLOCK (&state.index, block) {
        if (block_heap_if_any(block) != heap || block->state != BLOCK_LIVE)
            continue;
        struct block_info info = block_info_of(block, NULL);
        struct unpooled *record = create(&info, NULL);
        if (!record)
            continue;
        record->is_survivor = true;
        record->block.stack = stack_retain(block->stack);
        record->block.chain = copies;
        copies = &record->block;
    }
    for (struct block *next = NULL; copies; copies = next) {
        next = copies->chain;
        insert_or_free(unpooled_of(copies));
    }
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
            discard(block, loss);
    }
}
