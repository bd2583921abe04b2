#include "base/lock.h"

#include "base/futex.h"
#include "base/thread.h"
#include "base/timeouts.h"

#include <errno.h>
#include <limits.h>
#include <sys/param.h>

/* Some microseconds, which is enough for a holder that is running. */
enum { TRIES = 32, RESTS_BEFORE_A_TRY = 4 };

/* More collisions than an allocation and a free can have, each soon after the last. */
enum { CROWDED_COLLISIONS = 3, CROWDED_GAP = 10 * MICROSECOND };

static bool take_soon(struct lock *lock)
{
    for (int attempt = 0; attempt < TRIES; attempt++) {
        for (int rest = 0; rest < RESTS_BEFORE_A_TRY; rest++)
            thread_relax();
        if (!atomic_load_explicit(&lock->is_held, memory_order_relaxed) && lock_try(lock))
            return true;
    }
    return false;
}

/* Sleeping lets the holder run, even if it has a lower priority on the same core. */
__attribute__((noinline)) bool lock_take_within(struct lock *lock, uint64_t timeout)
{
    if (take_soon(lock))
        return true;
    uint64_t start = clock_nanoseconds();
    for (uint64_t waited = 0; waited < timeout; waited = clock_nanoseconds() - start) {
        thread_sleep(MIN(waited / 4 + 1, LONGEST_LOCK_POLL_PERIOD));
        bool is_taken = take_soon(lock);
        lock->is_wanted = !is_taken;
        if (is_taken)
            return true;
    }
    return false;
}

/* The waiter may have given up or been stopped, and otherwise asks again. */
static void give_way(struct lock *lock)
{
    uint64_t end = clock_nanoseconds() + GIVING_WAY_TIMEOUT;
    while (lock->is_wanted && clock_nanoseconds() < end)
        thread_sleep(1);
    lock->is_wanted = false;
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

/* A sleep would last several times as long. */
static void let_turn_pass(void)
{
    for (uint64_t end = clock_nanoseconds() + TURNSTILE_TURN; clock_nanoseconds() < end;)
        thread_relax();
}

/* Each thread that passes wakes the next. */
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
    let_turn_pass();

    uint32_t next = ticket + 1;
    while (is_before(serving, next) &&
           !atomic_compare_exchange_weak(&lock->serving, &serving, next)) {
    }
    if (lock->tickets != next)
        futex_for(lock, next, FUTEX_WAKE_BITSET_PRIVATE, INT_MAX, NULL);
}

static bool keeps_colliding(void)
{
    static _Thread_local uint64_t last_time;
    static _Thread_local unsigned collisions;
    uint64_t now = clock_nanoseconds();
    collisions = now - last_time < CROWDED_GAP ? collisions + 1 : 1;
    last_time = now;
    return collisions >= CROWDED_COLLISIONS;
}

__attribute__((noinline)) void lock_take_contended(struct lock *lock)
{
    if (lock->is_wanted)
        give_way(lock);
    if (!keeps_colliding() && take_soon(lock))
        return;
    int saved_errno = errno;
    pass_turnstile(lock);
    errno = saved_errno;
    lock_take_ahead(lock);
}

void lock_sleep(struct lock *lock)
{
    int saved_errno = errno;
    uint32_t heard = lock->wakings;
    lock->sleepers++;
    lock_drop(lock);
    futex_wait(&lock->wakings, heard, NULL);
    lock_take_ahead(lock);
    lock->sleepers--;
    errno = saved_errno;
}

void lock_wake_all(struct lock *lock)
{
    if (lock->sleepers == 0)
        return;
    lock->wakings++;
    futex_wake(&lock->wakings, INT_MAX);
}
