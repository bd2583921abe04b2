/*
 * The one lock, and the records that every module shares. A module keeps any other state itself.
 * The lock is never held across a driver call that can block.
 */
#pragma once

#include "base/child_reset.h"
#include "base/lock.h"
#include "base/timeouts.h"
#include "interpose/state/locking.h"
#include "pool/account.h"

struct state {
    struct lock lock; /* its sleepers wake when a count reaches zero, or a closing ends */

    /* The reasons for which calls bypass the pool: see state_bypasses_pool(). */
    unsigned captures GUARDED; /* under way, which the pool's waits would invalidate */
    unsigned drains GUARDED;   /* teardowns that are waiting for a context's claims to end */
    atomic_bool stopped;       /* the pool cannot see all that it must */
    atomic_bool exiting;
    atomic_bool
        main_thread_has_ended;     /* so the library's threads must not keep the process alive */
    bool has_stuck_thread GUARDED; /* exit has left one behind, whose claims may never end */

    struct index index GUARDED;
    struct account accounts[MEMORY_COUNT]; /* by memory_number() */
};

extern struct state state;

/*
 * A hook can be called on top of another: by a signal handler, or by a library beneath the pool.
 * It must then not wait for what the call below it holds.
 */
extern _Thread_local struct thread_state {
    atomic_bool has_lock;   /* or is taking it, or sleeping on it */
    unsigned claims;        /* things that other threads wait for: see claim.h */
    unsigned backend_calls; /* under way, from which a library beneath the pool may call a hook */
    bool is_reclaimer;
    bool releases_for_exit; /* which is no cost of the program's calls, nor part of a replay */
} this_thread;

#define FOR_EACH_ACCOUNT(name) \
    for (struct account * (name) = state.accounts; (name) < state.accounts + MEMORY_COUNT; (name)++)

static inline struct account *state_account(struct memory memory)
{
    return &state.accounts[memory_number(memory)];
}

/* Whether this is a signal handler on top of a change to the state, which is then out of bounds. */
static inline bool state_is_interrupted(void)
{
    return atomic_load_explicit(&this_thread.has_lock, memory_order_relaxed);
}

/* A hook first takes the lock with this function, which fails if the state is interrupted. */
LOCKS_IF_TRUE bool state_lock_if_safe(void);

/* state_lock_if_safe(), which also gives up on another thread that keeps the lock. */
LOCKS_IF_TRUE bool state_lock_or_give_up(void);

LOCKS void state_lock(void);
UNLOCKS void state_unlock(void);

/*
 * Around a driver call that other threads may have to wait for, which `claims` counts (claim.h).
 * For their sake, the thread does not queue at the lock's turnstile.
 */
UNLOCKS void state_claim_and_unlock(unsigned *claims);
LOCKS void state_lock_and_unclaim(unsigned *claims);

/* Sleeps until something changes; or returns false, if that might deadlock. */
MAY_DROP_LOCK bool state_wait(void);
NEEDS_LOCK void state_count_down(unsigned *count);

/* What a thread remembers of addresses, streams and pools holds while the epoch stays the same. */
UNANALYSED static inline uint64_t state_epoch(void)
{
    return state.index.epoch;
}

UNANALYSED static inline void state_end_epoch(void)
{
    state.index.epoch++;
}

/* Before a call that frees: the newest block's serial number, for unpooled_release(). */
UNANALYSED static inline uint64_t state_last_serial(void)
{
    return state.index.last_serial;
}

/* False if no segment of a pool's can have the address. */
UNANALYSED static inline bool state_may_have_pooled(uint64_t address)
{
    return state.index.lowest <= address && address < state.index.end;
}

/* Whether the pool may not touch a whole context, as a wait does. */
NEEDS_LOCK __attribute__((always_inline)) static inline bool state_forbids_waits(void)
{
    return state.captures > 0 || state.stopped || state.exiting || this_thread.claims > 0;
}

/* Whether allocations and frees go to the driver. Fresh claims would starve a teardown. */
NEEDS_LOCK static inline bool state_bypasses_pool(void)
{
    return state_forbids_waits() || state.drains > 0;
}

/* Warns once, with the two parts of the reason joined. */
void state_stop_pooling(const char *reason, const char *detail);

/* Before any hook runs. Gives each account its memory, which holds even before it is opened. */
void state_prepare(void);

/* In the child of a fork, where the parent's memory is unusable and its threads are gone. */
void state_reset(bool has_records);
