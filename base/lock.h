/*
 * An ordinary mutex, behind a turnstile for the threads that find it taken. Moving the pool's
 * records to another core takes longer than a call does, so a crowd gets the most done if only a
 * few of its threads run at a time. The turnstile lets them in one by one, in the order that they
 * came.
 */
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* A zeroed lock is free, as glibc's initialisers are all zero. */
struct lock {
    pthread_mutex_t mutex;
    pthread_cond_t woken;
    _Atomic uint32_t tickets, serving; /* `serving` is a futex */
};

static inline bool lock_try(struct lock *lock)
{
    return pthread_mutex_trylock(&lock->mutex) == 0;
}

void lock_take_contended(struct lock *lock);

static inline void lock_take(struct lock *lock)
{
    if (__builtin_expect(!lock_try(lock), 0))
        lock_take_contended(lock);
}

static inline void lock_drop(struct lock *lock)
{
    pthread_mutex_unlock(&lock->mutex);
}

/* A thread that others wait for, or that has a time limit, goes round the turnstile. */
void lock_take_ahead(struct lock *lock);
bool lock_take_within(struct lock *lock, uint64_t timeout);

/* Drops the lock until lock_wake_all(), or at times less. It is not a cancellation point. */
void lock_sleep(struct lock *lock);
void lock_wake_all(struct lock *lock); /* with the lock held */
