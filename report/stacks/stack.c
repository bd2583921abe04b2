#include "report/stacks/stack.h"

#include "base/hash.h"
#include "base/hints.h"
#include "pool/budget.h"
#include "report/stacks/python_code.h"
#include "report/stacks/thread_stack.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/param.h>

_Static_assert(STACK_DEPTH_MAX + RUNTIME_FRAMES <= UNWIND_DEPTH_MAX, "the deepest stack fits");

enum { RECENT_SET_COUNT = 2048 };

/*
 * Checks for errors, because a signal handler may call exit() on top of a capture. A forked child
 * may inherit it taken, but only from a user of CUDA, whose children's calls fail before they ask.
 */
static pthread_mutex_t lock = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;

static unsigned allocation_depth;

static const char *workers_module;
static stack_finder *_Atomic find_caller;

static struct frame found_frames[STACK_FRAME_LIMIT];

static bool lies_in(const struct found_frame *python, const struct found_frame *native)
{
    return native[0].position <= python->position && python->position < native[1].position;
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
        for (; p < python_count && n + 1 < native_count && lies_in(&python[p], &native[n]); p++)
            frames[n + p] = python[p].frame;
        frames[n + p] = native[n].frame;
    }
    for (; p < python_count; p++)
        frames[native_count + p] = python[p].frame;
    return native_count + python_count;
}

/* Returns 0 if the frames would tell nothing. `site` may be NULL. */
static size_t unwind_python(const struct site *site, struct frame *frames, bool has_caller)
{
    static struct found_frame found[1 + STACK_DEPTH_MAX];
    size_t native_count = site ? unwind(site, found, 1) : 0;
    size_t count = native_count + python_unwind(found + native_count, allocation_depth);
    for (size_t i = 0; i < count; i++)
        frames[i] = found[i].frame;
    return count > native_count || has_caller ? count : 0;
}

/* Of the frames that have been found, and then the caller's. */
static struct stack *intern_found(size_t count, const struct stack *caller)
{
    struct frames outer = stack_frames(caller);
    for (size_t i = 0; i < outer.count && count < STACK_FRAME_LIMIT; i++)
        found_frames[count++] = outer.items[i];
    return stack_table_intern((struct frames){.items = found_frames, .count = count});
}

static bool is_of_worker(struct frames frames)
{
    enum { STARTING_FRAMES = 8 };
    for (size_t i = size_less(frames.count, STARTING_FRAMES); i < frames.count; i++)
        if (frames.items[i].module && strstr(frames.items[i].module->path, workers_module))
            return true;
    return false;
}

/* Takes over the reference to `own`. */
static struct stack *continued(struct stack *own)
{
    struct frames frames = stack_frames(own);
    struct stack *caller = find_caller && is_of_worker(frames) ? find_caller() : NULL;
    struct stack *whole = NULL;
    if (caller && pthread_mutex_lock(&lock) == 0) {
        memcpy(found_frames, frames.items, frames.count * sizeof *frames.items);
        whole = intern_found(frames.count, caller);
        pthread_mutex_unlock(&lock);
    }
    stack_release(caller);
    stack_release(whole ? own : NULL);
    return whole ?: own;
}

__attribute__((noinline)) static struct stack *capture(const struct site *site, unsigned depth)
{
    if (pthread_mutex_lock(&lock) != 0)
        return NULL;
    int saved_errno = errno;
    /* The bounds make later walks faster, which an occasional incident does not need. */
    if (stack_is_taken_of_allocations())
        thread_stack_learn();
    struct stack *stack = intern_found(unwind_both(site, found_frames, depth), NULL);
    pthread_mutex_unlock(&lock);
    stack = continued(stack);
    errno = saved_errno;
    return stack;
}

/* An entry keeps its caller, as another could otherwise take the address that is in the digest. */
struct recent {
    _Alignas(32) uint64_t digest;
    struct stack *stack, *caller;
};

/* Puts a new stack first in its set of two. */
RARE static void remember(struct recent *set, uint64_t digest, const struct site *site,
                          struct stack *caller)
{
    stack_release(set[1].stack);
    stack_release(set[1].caller);
    set[1] = set[0];
    size_t count = unwind_python(site, found_frames, caller != NULL);
    set[0] = (struct recent){
        .digest = digest, .stack = intern_found(count, caller), .caller = stack_retain(caller)};
}

/*
 * A training step takes the same few hundred stacks again and again. A digest of what decides a
 * stack reads much less memory than its frames do.
 */
static struct stack *recall_python(const struct site *site, struct stack *caller)
{
    static _Alignas(64) struct recent sets[RECENT_SET_COUNT][2];
    uint64_t digest =
        hash_append(hash_append(python_digest(), (uintptr_t)caller), site ? site->pc : 0);
    struct recent *set = sets[digest % RECENT_SET_COUNT];
    if (set[0].digest != digest && set[1].digest != digest)
        remember(set, digest, site, caller);
    return stack_retain(set[set[0].digest != digest].stack);
}

static struct stack *capture_python(const struct site *site)
{
    int saved_errno = errno;
    struct stack *caller = find_caller ? find_caller() : NULL;
    struct stack *stack = NULL;
    if (pthread_mutex_lock(&lock) == 0) {
        thread_stack_learn();
        stack = recall_python(site, caller);
        pthread_mutex_unlock(&lock);
    }
    stack_release(caller);
    errno = saved_errno;
    return stack;
}

struct stack *stack_capture(const struct site *site, unsigned depth)
{
    return depth > 0 ? capture(site, depth) : NULL;
}

/* Whoever acts on a verdict needs a leak told from a framework's cache, which takes a stack. */
void stack_configure(const struct interpreter *python)
{
    bool needs_verdict = settings.exit_code || settings.json[0] || settings.swept == SWEPT_FAIL;
    unsigned least = profile_is_on() ? STACK_DEPTH_MAX : needs_verdict ? STACK_DEPTH_USUAL : 0;
    allocation_depth = MAX(settings.stacks, least);
    if (allocation_depth > 0)
        python_adopt(python);
}

bool stack_is_taken_of_allocations(void)
{
    return allocation_depth > 0;
}

struct stack *stack_of_allocation(const struct site *site)
{
    return stack_capture(site, allocation_depth);
}

struct stack *stack_of_tensor(const struct site *site)
{
    return capture_python(site) ?: stack_of_allocation(site);
}

struct stack *stack_of_python(void)
{
    return capture_python(NULL);
}

void stack_continue_workers(const char *part, stack_finder *find)
{
    workers_module = part;
    find_caller = find;
}

struct stack *stack_of_incident(const struct site *site)
{
    return stack_capture(site, settings.stacks ? settings.stacks : STACK_DEPTH_USUAL);
}

struct stack *stack_intern(struct frames frames)
{
    if (frames.count == 0 || pthread_mutex_lock(&lock) != 0)
        return NULL;
    struct stack *stack = stack_table_intern(frames);
    pthread_mutex_unlock(&lock);
    return stack;
}

const struct module *stack_intern_module(const struct module *description)
{
    if (pthread_mutex_lock(&lock) != 0)
        return NULL;
    const struct module *module =
        description->python_function
            ? python_code_module(description->path, description->python_function)
            : module_like(description);
    pthread_mutex_unlock(&lock);
    return module;
}
