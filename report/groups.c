#include "report/groups.h"

#include "report/io/log.h"
#include "report/io/text.h"
#include "report/symbols/stack_text.h"
#include "report/symbols/symbols.h"

#include <stdlib.h>
#include <string.h>

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static int compare_origins(const void *first, const void *second)
{
    const struct group *a = first;
    const struct group *b = second;
    int order = COMPARE(a->fate, b->fate)
                    ?: COMPARE(b->memory.kind, a->memory.kind) ?: COMPARE(a->memory.device, b->memory.device)
                    ?: strcmp(a->framework ?: "", b->framework ?: "") ?: COMPARE(a->block_size, b->block_size)
                    ?: COMPARE(a->frames.count, b->frames.count);
    if (order || a->frames.count == 0)
        return order;
    return memcmp(a->frames.items, b->frames.items, a->frames.count * sizeof *a->frames.items);
}

static int compare_largest_first(const void *first, const void *second)
{
    const struct group *a = first;
    const struct group *b = second;
    return COMPARE(b->bytes, a->bytes) ?: compare_origins(a, b);
}

static void sort(struct groups *groups, int (*compare)(const void *, const void *))
{
    if (groups->count > 0)
        qsort(groups->items, groups->count, sizeof *groups->items, compare);
}

static void join_equals(struct groups *groups)
{
    sort(groups, compare_origins);
    size_t kept = 0;
    for (size_t i = 0; i < groups->count; i++) {
        struct group *group = &groups->items[i];
        if (kept > 0 && compare_origins(&groups->items[kept - 1], group) == 0) {
            groups->items[kept - 1].blocks += group->blocks;
            groups->items[kept - 1].bytes += group->bytes;
            stack_release(group->stack);
        } else if (group->blocks == 0) {
            stack_release(group->stack);
        } else {
            groups->items[kept++] = *group;
        }
    }
    groups->count = kept;
}

static void grow_or_join(struct groups *groups)
{
    join_equals(groups);
    if (2 * groups->count < groups->capacity)
        return;
    size_t capacity = 2 * groups->count + 64;
    struct group *items = reallocarray(groups->items, capacity, sizeof *items);
    if (items) {
        groups->items = items;
        groups->capacity = capacity;
    }
}

struct group group_of_block(enum fate fate, const struct block_info *block)
{
    return (struct group){.fate = fate,
                          .memory = block->memory,
                          .block_size = settings.stacks ? 0 : block->size,
                          .stack = block->allocated,
                          .frames = stack_frames(block->allocated),
                          .blocks = 1,
                          .bytes = block->size};
}

void groups_add(struct groups *groups, struct group group)
{
    if (groups->count == groups->capacity)
        grow_or_join(groups);
    if (groups->count == groups->capacity) {
        groups->incomplete = true;
        return;
    }
    stack_retain(group.stack);
    groups->items[groups->count++] = group;
}

void groups_prepare(struct groups *groups)
{
    join_equals(groups);
    for (size_t i = 0; i < groups->count; i++)
        groups->items[i].frames = symbols_trim(groups->items[i].stack);
    join_equals(groups);
    sort(groups, compare_largest_first);
}

struct total groups_total(const struct groups *groups, enum fate fate)
{
    struct total total = {0};
    for (size_t i = 0; i < groups->count; i++) {
        if (groups->items[i].fate == fate) {
            total.blocks += groups->items[i].blocks;
            total.bytes += groups->items[i].bytes;
        }
    }
    return total;
}

static void print_group(const struct group *group, const char *label)
{
    bool show_size = group->block_size && group->blocks > 1;
    log_warning("%s: %s: %s%s%s", label, text_memory(group->memory).chars,
                text_blocks(group->bytes, group->blocks).chars, show_size ? " of " : "",
                show_size ? text_size(group->block_size).chars : "");
    stack_text_print(NULL, group->frames);
}

void groups_print(const struct groups *groups, enum fate fate, const char *label, size_t most)
{
    struct total rest = groups_total(groups, fate);
    for (size_t i = 0; i < groups->count && most > 0; i++) {
        const struct group *group = &groups->items[i];
        if (group->fate != fate)
            continue;
        print_group(group, label);
        rest.blocks -= group->blocks;
        rest.bytes -= group->bytes;
        most--;
    }
    if (rest.blocks > 0)
        log_warning("%s: and another %s", label, text_blocks(rest.bytes, rest.blocks).chars);
}

void groups_clear(struct groups *groups)
{
    for (size_t i = 0; i < groups->count; i++)
        stack_release(groups->items[i].stack);
    free(groups->items);
    *groups = (struct groups){0};
}
