/*
 * Moving the pool's records to another core takes ten times as long as a call does. So threads that
 * all call without a pause get the most done by taking turns of many calls each. One that keeps
 * colliding steps back, for as long as the others go faster than they could with it.
 */
#include "base/lock.h"

#include "base/clock.h"
#include "base/thread.h"

/* Times are in nanoseconds. */
enum {
    SPIN_TIME = 20000, /* after this, the holder is probably not running */
    NAP_TIME = 50000,
    CROWDED_GAP = 20000, /* between one thread's collisions */
    LOOK_TIME = 4000,
    FULL_SPEED = 400, /* between takings; no lock that changes cores comes near it */
    TURN_TIME = 200000,
};

static uint64_t read_turn(struct lock *lock)
{
    return atomic_load_explicit(&lock->turn, memory_order_relaxed);
}

bool lock_take_before(struct lock *lock, uint64_t deadline)
{
    uint64_t start = clock_nanoseconds();
    while (read_turn(lock) % 2 || !lock_try(lock)) {
        uint64_t now = clock_nanoseconds();
        if (now > deadline)
            return false;
        if (now - start > SPIN_TIME)
            thread_sleep(NAP_TIME);
        thread_relax();
    }
    return true;
}

static bool others_go_at_full_speed(struct lock *lock)
{
    uint64_t before = read_turn(lock);
    for (uint64_t end = clock_nanoseconds() + LOOK_TIME; clock_nanoseconds() < end;)
        thread_relax();
    return (read_turn(lock) - before) / 2 >= LOOK_TIME / FULL_SPEED;
}

static void step_back(struct lock *lock)
{
    pthread_mutex_lock(&lock->gate);
    uint64_t end = clock_nanoseconds() + TURN_TIME;
    while (others_go_at_full_speed(lock) && clock_nanoseconds() < end) {
    }
    pthread_mutex_unlock(&lock->gate);
}

__attribute__((noinline)) void lock_take_contended(struct lock *lock)
{
    static _Thread_local uint64_t last_collision;
    bool is_crowded = clock_nanoseconds() - last_collision < CROWDED_GAP;
    if (is_crowded)
        step_back(lock);
    lock_take_before(lock, UINT64_MAX);
    last_collision = is_crowded ? 0 : clock_nanoseconds();
}

void lock_sleep(struct lock *lock)
{
    int cancel_state = 0;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    lock->sleepers++;
    pthread_mutex_lock(&lock->sleep_mutex);
    lock_drop(lock);
    pthread_cond_wait(&lock->woken,
                      &lock->sleep_mutex); // NOLINT(*-spuriously-wake-up-functions,cert-con*)
    pthread_mutex_unlock(&lock->sleep_mutex);
    lock_take(lock);
    lock->sleepers--;
    pthread_setcancelstate(cancel_state, NULL);
}

void lock_wake_all(struct lock *lock)
{
    if (lock->sleepers == 0)
        return;
    pthread_mutex_lock(&lock->sleep_mutex);
    pthread_cond_broadcast(&lock->woken);
    pthread_mutex_unlock(&lock->sleep_mutex);
}
