#include "interpose/state/state.h"

#include "report/io/log.h"

#include <assert.h>

struct state state;
RESET_IN_CHILD(state);

_Thread_local struct thread_state this_thread;

/* The fences keep the note in place around the lock, as a signal handler sees it. */
static void note_lock(bool has_lock)
{
    atomic_signal_fence(memory_order_seq_cst);
    atomic_store_explicit(&this_thread.has_lock, has_lock, memory_order_relaxed);
    atomic_signal_fence(memory_order_seq_cst);
}

UNANALYSED void state_lock(void)
{
    assert(!this_thread.has_lock);
    note_lock(true);
    lock_take(&state.lock);
}

UNANALYSED void state_unlock(void)
{
    assert(this_thread.has_lock);
    lock_drop(&state.lock);
    note_lock(false);
}

UNANALYSED bool state_lock_if_safe(void)
{
    if (state_is_interrupted())
        return false;
    state_lock();
    return true;
}

UNANALYSED bool state_lock_or_give_up(void)
{
    static atomic_bool gave_up;
    if (state_is_interrupted())
        return false;
    note_lock(true);
    bool entered = lock_take_within(&state.lock, gave_up ? 0 : LOCK_TIMEOUT);
    note_lock(entered);
    gave_up = !entered;
    return entered;
}

void state_claim_and_unlock(unsigned *claims)
{
    ++*claims;
    this_thread.claims++;
    state_unlock();
}

UNANALYSED void state_lock_and_unclaim(unsigned *claims)
{
    assert(!this_thread.has_lock);
    note_lock(true);
    lock_take_ahead(&state.lock);
    this_thread.claims--;
    state_count_down(claims);
}

bool state_wait(void)
{
    if (this_thread.claims > 0 || state.has_stuck_thread)
        return false;
    lock_sleep(&state.lock);
    return true;
}

void state_count_down(unsigned *count)
{
    if (--*count == 0)
        lock_wake_all(&state.lock);
}

void state_stop_pooling(const char *reason, const char *detail)
{
    if (!atomic_exchange(&state.stopped, true))
        log_warning("%s%s; nothing more is pooled", reason, detail);
}

void state_prepare(void)
{
    for (int number = 0; number < MEMORY_COUNT; number++)
        state.accounts[number].memory = (struct memory){
            .kind = (enum memory_kind)(number / DEVICE_LIMIT), .device = number % DEVICE_LIMIT};
}

void state_reset(bool has_records)
{
    bool stopped = state.stopped; /* the child inherits the addresses that got round the hooks */
    child_reset_all(has_records);
    state.stopped = stopped;
    state_prepare();
}
