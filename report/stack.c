#include "report/stack.h"

#include "config/options.h"
#include "report/nvidia.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#define HASH_NONFATAL_OOM 1
#include <uthash.h>

_Static_assert(STACK_DEPTH_MAX + RUNTIME_FRAMES <= UNWIND_DEPTH_MAX, "the deepest stack fits");

enum { FIRST_SWEEP = 1024, CALLERS_REMEMBERED = 8 };

struct stack {
    atomic_size_t references;
    UT_hash_handle hh;
    size_t count;
    struct frame frames[];
};

/*
 * Checks for errors, because a signal handler may call exit() on top of a capture. A forked child
 * may inherit it taken, but only from a user of CUDA, whose children's calls fail before they ask.
 */
static pthread_mutex_t lock = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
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

static struct stack *intern(const struct frame *frames, size_t count)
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

__attribute__((noinline)) static struct stack *capture(const struct site *site, unsigned depth)
{
    static struct frame frames[UNWIND_DEPTH_MAX];
    if (pthread_mutex_lock(&lock) != 0)
        return NULL;
    size_t count = unwind(site, frames, depth + RUNTIME_FRAMES);
    struct stack *stack = stack_retain(count ? intern(frames, count) : NULL);
    pthread_mutex_unlock(&lock);
    return stack;
}

struct stack *stack_capture(const struct site *site, unsigned depth)
{
    return depth > 0 ? capture(site, depth) : NULL;
}

/* On the path of every allocation, so the loader is asked once for each module and thread. */
static bool is_in_nvidia_library(uintptr_t pc)
{
    static _Thread_local struct {
        struct caller {
            uintptr_t start, size;
            bool is_nvidia;
        } known[CALLERS_REMEMBERED];
        unsigned count;
    } callers;
    for (const struct caller *at = callers.known; at < callers.known + CALLERS_REMEMBERED; at++)
        if (pc - at->start < at->size)
            return at->is_nvidia;

    struct mapping mapping = mapping_at(pc);
    bool is_nvidia = mapping.name && nvidia_library_of(mapping.name) >= 0;
    callers.known[callers.count++ % CALLERS_REMEMBERED] =
        (struct caller){mapping.start, mapping.end - mapping.start, is_nvidia};
    return is_nvidia;
}

struct stack *stack_of_allocation(const struct site *site)
{
    bool too_shallow = settings.stacks < STACK_DEPTH_USUAL && is_in_nvidia_library(site->pc);
    return stack_capture(site, too_shallow ? STACK_DEPTH_USUAL : settings.stacks);
}

struct stack *stack_of_incident(const struct site *site)
{
    return stack_capture(site, settings.stacks ? settings.stacks : STACK_DEPTH_USUAL);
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
    return stack ? (struct frames){stack->frames, stack->count} : (struct frames){0};
}
