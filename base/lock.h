/*
 * A lock for sections of tens of nanoseconds. Taking it is one atomic instruction and dropping it
 * none; a pthread mutex would add a quarter to the pool's time.
 */
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

struct lock {
    _Atomic uint64_t turn; /* counts each taking and dropping, and so is odd while it is held */
    unsigned sleepers;
    pthread_mutex_t gate; /* where threads queue that have stepped back */
    pthread_mutex_t sleep_mutex;
    pthread_cond_t woken;
};

#define LOCK_INITIALIZER                                                             \
    {                                                                                \
        .gate = PTHREAD_MUTEX_INITIALIZER, .sleep_mutex = PTHREAD_MUTEX_INITIALIZER, \
        .woken = PTHREAD_COND_INITIALIZER                                            \
    }

static inline bool lock_try(struct lock *lock)
{
    return !(atomic_fetch_or_explicit(&lock->turn, 1, memory_order_acquire) & 1);
}

void lock_take_contended(struct lock *lock);

static inline void lock_take(struct lock *lock)
{
    if (__builtin_expect(!lock_try(lock), 0))
        lock_take_contended(lock);
}

static inline void lock_drop(struct lock *lock)
{
    uint64_t turn = atomic_load_explicit(&lock->turn, memory_order_relaxed);
    atomic_store_explicit(&lock->turn, turn + 1, memory_order_release);
}

/* Gives up at a time on clock_nanoseconds(). It needs no other lock, so a signal handler can. */
bool lock_take_before(struct lock *lock, uint64_t deadline);

/* Drops the lock until lock_wake_all(), or at times less. It is not a cancellation point. */
void lock_sleep(struct lock *lock);
void lock_wake_all(struct lock *lock); /* with the lock held */
