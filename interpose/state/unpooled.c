#include "interpose/state/unpooled.h"

#include "report/record/outcome.h"
#include "report/record/profile.h"

#include <stdlib.h>

#define HASH_NONFATAL_OOM 1
#include <uthash.h>

/* A block; or, with no references, a mapping of one. */
struct unpooled {
    struct block_info info;
    context_id context;
    unsigned references;
    bool is_possibly_freed;
    bool is_adopted; /* from a heap, whose account has counted it as lost */
    uint64_t mapped; /* the name of a mapping's block */
    UT_hash_handle hh;
};

static struct unpooled *find(uint64_t name)
{
    ASSERT_LOCKED();
    struct unpooled *record = NULL;
    HASH_FIND(hh, state.unpooled, &name, sizeof name, record);
    return record;
}

static struct unpooled *find_block(uint64_t name)
{
    struct unpooled *record = find(name);
    return record && record->references > 0 ? record : NULL;
}

static void discard(struct unpooled *record)
{
    state.unpooled_ends++;
    if (record->is_adopted)
        ledger_note_free_of_survivor(&record->info);
    else
        profile_note_free(record->info.serial);
    block_info_release(&record->info);
    HASH_DELETE(hh, state.unpooled, record); // NOLINT(clang-analyzer-unix.Malloc)
    free(record);
}

static void end(struct unpooled *record)
{
    struct unpooled *block = record->references ? NULL : find_block(record->mapped);
    if (block && block->info.serial < record->info.serial && --block->references == 0)
        discard(block);
    discard(record);
}

/* NULL if the host has no memory. An older record of the name is evidently being freed. */
static const struct unpooled *insert(struct unpooled fresh)
{
    struct unpooled *record = find(fresh.info.address);
    if (record)
        end(record);
    outcome_begin();
    record = malloc(sizeof *record);
    if (record) {
        *record = fresh;
        record->info.serial = fresh.info.serial ?: ++state.index.last_serial;
        HASH_ADD(hh, state.unpooled, info.address, sizeof(uint64_t), record);
    }
    if (record && record->hh.tbl)
        return record;
    outcome_note_gap(GAP_UNRECORDED);
    free(record);
    return NULL;
}

void unpooled_add(struct block_info info, context_id context, uint64_t nanoseconds)
{
    const struct unpooled *block = insert((struct unpooled){info, context, .references = 1});
    if (!block)
        return;
    block_info_retain(info);
    if (info.memory.kind < ALL_KIND_COUNT)
        profile_note_allocation(&block->info, nanoseconds);
}

void unpooled_adopt(const struct heap *heap)
{
    FOR_EACH_BLOCK (&state.index, block) {
        if (block_heap(block) != heap || block->state != BLOCK_LIVE)
            continue;
        struct block_info info = block_info_of(block, NULL);
        if (insert((struct unpooled){info, NO_CONTEXT, .references = 1, .is_adopted = true}))
            block_info_retain(info);
    }
}

void unpooled_release(uint64_t name, uint64_t moment)
{
    struct unpooled *block = find_block(name);
    if (block && block->info.serial <= moment && --block->references == 0)
        discard(block);
}

void unpooled_retain(uint64_t name)
{
    struct unpooled *block = find_block(name);
    if (block)
        block->references++;
}

/* A multicast object has no record, but its mapping may lie between others that one call unmaps. */
void unpooled_map(uint64_t name, uint64_t address, size_t size)
{
    if (!insert((struct unpooled){{address, .size = size}, NO_CONTEXT, .mapped = name}))
        return;
    struct unpooled *block = find_block(name);
    if (!block)
        return;
    block->references++;
    block->info.size = block->info.size ?: size; /* an imported handle comes without one */
}

void unpooled_unmap(uint64_t address, size_t size, uint64_t moment)
{
    for (uint64_t at = address; at - address < size;) {
        struct unpooled *mapping = find(at);
        if (!mapping || mapping->references > 0)
            return;
        at += mapping->info.size;
        if (mapping->info.serial <= moment)
            end(mapping);
    }
}

bool unpooled_is_live(uint64_t name)
{
    return find_block(name) != NULL;
}

void unpooled_note_possible_free(uint64_t name)
{
    struct unpooled *block = find_block(name);
    if (block)
        block->is_possibly_freed = true;
}

void unpooled_note_loss(context_id context, enum fate fate)
{
    struct unpooled *block = NULL;
    struct unpooled *next = NULL;
    HASH_ITER (hh, state.unpooled, block, next) {
        if (block->context == context) {
            ledger_list_lost(&block->info, fate);
            discard(block);
        }
    }
}

void unpooled_list(struct groups *groups, enum fate fate)
{
    for (const struct unpooled *block = state.unpooled; block; block = block->hh.next)
        if (block->references > 0)
            groups_add(groups, group_of_block(block->is_possibly_freed ? FATE_POSSIBLY_FREED : fate,
                                              &block->info));
}
