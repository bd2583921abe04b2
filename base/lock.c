#include "base/lock.h"

#include "base/thread.h"
#include "base/timeouts.h"

#include <errno.h>
#include <limits.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Enough for a holder that is running. More would keep too many threads on the move. */
enum { TRIES = 4, RESTS_BEFORE_A_TRY = 8 };

static bool take_soon(struct lock *lock)
{
    for (int attempt = 0; attempt < TRIES; attempt++) {
        for (int rest = 0; rest < RESTS_BEFORE_A_TRY; rest++)
            thread_relax();
        if (lock_try(lock))
            return true;
    }
    return false;
}

static bool is_before(uint32_t ticket, uint32_t other)
{
    return (int32_t)(ticket - other) < 0;
}

/* A futex's mask picks the sleepers to wake, so the others sleep on. */
static long futex_for(struct lock *lock, uint32_t ticket, int operation, uint32_t value,
                      const struct timespec *deadline)
{
    return syscall(SYS_futex, &lock->serving, operation, value, deadline, NULL, 1U << ticket % 32);
}

/* Each thread that passes wakes the next, so they come no faster than a thread can wake. */
static void pass_turnstile(struct lock *lock)
{
    uint32_t ticket = lock->tickets++;
    uint64_t end = clock_nanoseconds() + TURNSTILE_TIMEOUT;
    struct timespec deadline = timespec_of(end);
    uint32_t serving = lock->serving;
    if (serving == ticket)
        thread_sleep(1); /* the shortest sleep, or a small crowd would never form a queue */
    while (is_before(serving = lock->serving, ticket) && clock_nanoseconds() < end)
        futex_for(lock, ticket, FUTEX_WAIT_BITSET_PRIVATE, serving, &deadline);

    uint32_t next = ticket + 1;
    while (is_before(serving, next) &&
           !atomic_compare_exchange_weak(&lock->serving, &serving, next)) {
    }
    if (lock->tickets != next)
        futex_for(lock, next, FUTEX_WAKE_BITSET_PRIVATE, INT_MAX, NULL);
}

__attribute__((noinline)) void lock_take_contended(struct lock *lock)
{
    if (take_soon(lock))
        return;
    int saved_errno = errno;
    pass_turnstile(lock);
    errno = saved_errno;
    pthread_mutex_lock(&lock->mutex);
}

void lock_take_ahead(struct lock *lock)
{
    if (!lock_try(lock) && !take_soon(lock))
        pthread_mutex_lock(&lock->mutex);
}

bool lock_take_within(struct lock *lock, uint64_t timeout)
{
    struct timespec deadline = deadline_after(timeout);
    return pthread_mutex_timedlock(&lock->mutex, &deadline) == 0;
}

void lock_sleep(struct lock *lock)
{
    int cancellation = thread_defer_cancellation();
    pthread_cond_wait(&lock->woken,
                      &lock->mutex); // NOLINT(*-spuriously-wake-up-functions,cert-con*)
    thread_restore_cancellation(cancellation);
}

void lock_wake_all(struct lock *lock)
{
    pthread_cond_broadcast(&lock->woken);
}
