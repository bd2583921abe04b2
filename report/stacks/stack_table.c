#include "report/stacks/stack_table.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#define HASH_NONFATAL_OOM 1
#include <uthash.h>

enum { FIRST_SWEEP = 1024 };

struct stack {
    atomic_size_t references;
    UT_hash_handle hh;
    size_t count;
    struct frame frames[];
};

static struct stack *stacks;

/* Unused stacks linger, as most are about to be captured again. */
static void sweep_if_grown(void)
{
    static unsigned next_sweep = FIRST_SWEEP;
    if (HASH_COUNT(stacks) < next_sweep)
        return;
    struct stack *stack = NULL;
    struct stack *next = NULL;
    HASH_ITER (hh, stacks, stack, next) {
        if (stack->references == 0) {
            HASH_DELETE(hh, stacks, stack); // NOLINT(clang-analyzer-unix.Malloc)
            free(stack);
        }
    }
    next_sweep = 2 * HASH_COUNT(stacks) + FIRST_SWEEP; // NOLINT(clang-analyzer-unix.Malloc)
}

static unsigned hash_of(const struct frame *frames, size_t count)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < count; i++)
        hash = (hash + frames[i].offset + (uintptr_t)frames[i].module) * 0x9e3779b97f4a7c15U;
    return (unsigned)(hash >> 32);
}

static struct stack *find_or_add(const struct frame *frames, size_t count)
{
    unsigned size = (unsigned)(count * sizeof *frames);
    unsigned hash = hash_of(frames, count);
    struct stack *stack = NULL;
    HASH_FIND_BYHASHVALUE(hh, stacks, frames, size, hash, stack);
    if (stack)
        return stack;

    sweep_if_grown();
    stack = calloc(1, sizeof *stack + size);
    if (!stack)
        return NULL;
    stack->count = count;
    memcpy(stack->frames, frames, size);
    HASH_ADD_KEYPTR_BYHASHVALUE(hh, stacks, stack->frames, size, hash, stack);
    if (stack->hh.tbl)
        return stack;
    free(stack);
    return NULL;
}

struct stack *stack_table_intern(struct frames frames)
{
    return stack_retain(frames.count ? find_or_add(frames.items, frames.count) : NULL);
}

struct stack *stack_retain(struct stack *stack)
{
    if (stack)
        stack->references++;
    return stack;
}

void stack_release(struct stack *stack)
{
    if (stack)
        stack->references--;
}

struct frames stack_frames(const struct stack *stack)
{
    return stack ? (struct frames){.items = stack->frames, .count = stack->count}
                 : (struct frames){0};
}
