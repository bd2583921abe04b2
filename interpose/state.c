#include "interpose/state.h"

#include "interpose/driver.h"
#include "report/clock.h"
#include "report/log.h"

enum { EXIT_PATIENCE_SECONDS = 2 };

struct state state = {.lock = LOCK_INITIALIZER};

static _Thread_local unsigned own_teardowns;

void state_lock(void)
{
    lock_take(&state.lock);
}

void state_unlock(void)
{
    lock_drop(&state.lock);
}

static uint64_t exit_deadline(void)
{
    return clock_nanoseconds() + (uint64_t)EXIT_PATIENCE_SECONDS * SECOND;
}

bool state_lock_for_exit(void)
{
    return lock_take_before(&state.lock, exit_deadline());
}

void state_enter(void)
{
    state_lock();
    state_await_teardown();
}

void state_wait(void)
{
    lock_sleep(&state.lock);
}

void state_count_down(unsigned *count)
{
    if (--*count == 0)
        lock_wake_all(&state.lock);
}

/* The teardown itself may be waiting for a stream callback to return. */
RARE static void await_others_teardowns(void)
{
    while (state.teardowns > own_teardowns && !driver_is_in_callback())
        state_wait();
}

void state_await_teardown(void)
{
    if (state.teardowns > 0)
        await_others_teardowns();
}

void state_begin_teardown(void)
{
    state.teardowns++;
    own_teardowns++;
    while (state_is_using_contexts())
        state_wait();
}

void state_end_teardown(void)
{
    own_teardowns--;
    state_count_down(&state.teardowns);
}

bool state_begin_exit(void)
{
    state.exiting = true;
    for (uint64_t deadline = exit_deadline(); state_is_using_contexts() || state.teardowns > 0;) {
        if (clock_nanoseconds() > deadline)
            return false;
        lock_pause(&state.lock);
    }
    return true;
}

void state_stop_pooling(const char *reason, const char *detail)
{
    state_lock();
    bool was_stopped = state.stopped;
    state.stopped = true;
    state_unlock();
    if (!was_stopped)
        log_warning("%s%s; nothing more is pooled", reason, detail);
}

/* A parent's records may be half changed, so cannot be freed. Leak checkers can see them here. */
__attribute__((used)) static struct state inherited;

void state_reset(void)
{
    if (state.contexts)
        inherited = state;

    bool stopped = state.stopped; /* the child inherits the addresses that got round the hooks */
    state = (struct state){.lock = LOCK_INITIALIZER, .stopped = stopped};
}
