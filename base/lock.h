/*
 * A lock whose sections mostly last tens of nanoseconds. Taking it is one atomic instruction and
 * dropping it is a store, so a waiter has to poll. If that takes long, the others give way.
 *
 * Moving the pool's records to another core takes longer than a call does, so a crowd gets the most
 * done if its threads run one at a time. A thread that keeps meeting others sleeps at a turnstile,
 * which lets the sleepers in again in the order that they came.
 */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* A zeroed lock is free. */
struct lock {
    atomic_bool is_held;
    atomic_bool is_wanted;             /* by a waiter that keeps finding it held */
    unsigned sleepers;                 /* in lock_sleep() */
    _Atomic uint32_t wakings;          /* a futex for those */
    _Atomic uint32_t tickets, serving; /* of the turnstile; `serving` is a futex */
};

static inline bool lock_try(struct lock *lock)
{
    return !atomic_exchange_explicit(&lock->is_held, true, memory_order_acquire);
}

void lock_take_contended(struct lock *lock);

static inline void lock_take(struct lock *lock)
{
    bool is_wanted = atomic_load_explicit(&lock->is_wanted, memory_order_relaxed);
    if (__builtin_expect(is_wanted || !lock_try(lock), 0))
        lock_take_contended(lock);
}

static inline void lock_drop(struct lock *lock)
{
    atomic_store_explicit(&lock->is_held, false, memory_order_release);
}

/* Goes round the turnstile, and gives up after `timeout` nanoseconds. */
bool lock_take_within(struct lock *lock, uint64_t timeout);

/* Goes round the turnstile, for a thread that others wait for. */
static inline void lock_take_ahead(struct lock *lock)
{
    if (__builtin_expect(!lock_try(lock), 0))
        lock_take_within(lock, UINT64_MAX);
}

/* Drops the lock until lock_wake_all(), or at times less. It is not a cancellation point. */
void lock_sleep(struct lock *lock);
void lock_wake_all(struct lock *lock); /* with the lock held */
