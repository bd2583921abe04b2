#include "report/stack.h"

#include "config/options.h"
#include "report/python.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#define HASH_NONFATAL_OOM 1
#include <uthash.h>

_Static_assert(STACK_DEPTH_MAX + RUNTIME_FRAMES <= UNWIND_DEPTH_MAX, "the deepest stack fits");

enum { FIRST_SWEEP = 1024 };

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

static bool may_have_framework;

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

/* A Python frame comes just before the native frame that runs it, or else after all of them. */
static size_t unwind_both(const struct site *site, struct frame *frames, unsigned depth)
{
    static struct found_frame native[UNWIND_DEPTH_MAX];
    static struct found_frame python[STACK_DEPTH_MAX];
    size_t native_count = unwind(site, native, depth + RUNTIME_FRAMES);
    size_t python_count = python_unwind(python, depth);
    size_t p = 0;
    for (size_t n = 0; n < native_count; n++) {
        for (; p < python_count && n + 1 < native_count &&
               python[p].position < native[n + 1].position;
             p++)
            frames[n + p] = python[p].frame;
        frames[n + p] = native[n].frame;
    }
    for (; p < python_count; p++)
        frames[native_count + p] = python[p].frame;
    return native_count + python_count;
}

__attribute__((noinline)) static struct stack *capture(const struct site *site, unsigned depth)
{
    static struct frame frames[UNWIND_DEPTH_MAX + STACK_DEPTH_MAX];
    if (pthread_mutex_lock(&lock) != 0)
        return NULL;
    int saved_errno = errno;
    size_t count = unwind_both(site, frames, depth);
    struct stack *stack = stack_retain(count ? intern(frames, count) : NULL);
    errno = saved_errno;
    pthread_mutex_unlock(&lock);
    return stack;
}

struct stack *stack_capture(const struct site *site, unsigned depth)
{
    return depth > 0 ? capture(site, depth) : NULL;
}

void stack_expect_framework(void)
{
    may_have_framework = true;
}

struct stack *stack_of_allocation(const struct site *site)
{
    unsigned least = profile_is_on() ? STACK_DEPTH_MAX : may_have_framework ? STACK_DEPTH_USUAL : 0;
    return stack_capture(site, MAX(settings.stacks, least));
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

void stack_visit_every_frame(void (*visit)(const struct frame *frame, void *data), void *data)
{
    if (pthread_mutex_lock(&lock) != 0)
        return;
    for (const struct stack *stack = stacks; stack; stack = stack->hh.next)
        for (size_t i = 0; i < stack->count && stack->references > 0; i++)
            visit(&stack->frames[i], data);
    pthread_mutex_unlock(&lock);
}
