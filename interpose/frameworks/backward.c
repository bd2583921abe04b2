#include "interpose/frameworks/backward.h"

#include "interpose/frameworks/imports.h"
#include "interpose/loader/scope.h"
#include "interpose/state/state.h"
#include "report/record/profile.h"

#include <pthread.h>

/* Engine::execute_with_graph_task(const std::shared_ptr<GraphTask> &, and then what varies. */
#define EXECUTE \
    "_ZN5torch8autograd6Engine23execute_with_graph_taskERKSt10shared_ptrINS0_9GraphTaskEE"

/* Gives the address of a field of the GraphTask that the thread is working on, or NULL. */
#define FIELD_OF_TASK "_ZN5torch8autograd37get_current_graph_task_nodes_in_graphEv"

/* The field is within so many bytes of the start of its task, and a task is longer than that. */
enum { FIELD_REACH = 384 };

enum { CALL_LIMIT = 64 };

/* Nothing says when a call returns, since it may throw. The thread's next one replaces it. */
struct call {
    uintptr_t task;
    uint64_t serial;
    pthread_t thread;
    unsigned depth; /* a checkpoint calls backward() from inside a backward pass */
    struct stack *stack;
    struct stack *outer; /* the part of `stack` that is another thread's */
};

static struct {
    struct call items[CALL_LIMIT];
    size_t count;
    uint64_t last_serial;
} calls GUARDED;
RESET_IN_CHILD(calls);

static void *real_execute;
static const void *(*field_of_task)(void);

/* The entry point in backward_entry.S asks this function where to jump. */
void backward_entry(void);
WITHOUT_LOCK void *backward_route(const void *const *task);

/* The task of an older call may have been at nearly the same address. */
NEEDS_LOCK static const struct call *call_with(uintptr_t field)
{
    const struct call *newest = NULL;
    for (const struct call *at = calls.items; field && at < calls.items + calls.count; at++)
        if (field - at->task < FIELD_REACH && (!newest || at->serial > newest->serial))
            newest = at;
    return newest;
}

/* The calling thread works on its task too, and has the call among its own frames. */
static struct stack *stack_beyond_thread(const struct call *call)
{
    if (!call)
        return NULL;
    return stack_retain(pthread_equal(call->thread, pthread_self()) ? call->outer : call->stack);
}

WITHOUT_LOCK static struct stack *find_caller(void)
{
    uintptr_t field = (uintptr_t)field_of_task();
    if (!field || !state_lock_if_safe())
        return NULL;
    struct stack *stack = stack_beyond_thread(call_with(field));
    state_unlock();
    return stack;
}

NEEDS_LOCK static struct call *place_for(const struct call *call)
{
    struct call *oldest = calls.items;
    for (struct call *at = calls.items; at < calls.items + calls.count; at++) {
        if (pthread_equal(at->thread, call->thread) && at->depth == call->depth)
            return at;
        oldest = at->serial < oldest->serial ? at : oldest;
    }
    return calls.count < CALL_LIMIT ? &calls.items[calls.count++] : oldest;
}

void *backward_route(const void *const *task)
{
    if (!profile_has_begun() || state_is_interrupted())
        return real_execute;
    struct call call = {
        .task = (uintptr_t)*task, .thread = pthread_self(), .stack = stack_of_python()};
    uintptr_t field = (uintptr_t)field_of_task();
    state_lock();
    const struct call *enclosing = call_with(field);
    call.serial = ++calls.last_serial;
    call.depth = enclosing ? enclosing->depth + 1 : 0;
    call.outer = stack_beyond_thread(enclosing);
    struct call *place = place_for(&call);
    stack_release(place->stack);
    stack_release(place->outer);
    *place = call;
    state_unlock();
    return real_execute;
}

bool backward_attach(const struct link_map *module)
{
    if (field_of_task)
        return false;
    field_of_task = scope_find(module, FIELD_OF_TASK);
    if (!field_of_task || !imports_replace(module, EXECUTE, backward_entry, &real_execute))
        return false;
    stack_continue_workers("/libtorch_cpu.so", find_caller);
    return true;
}
