#include "base/clock.h"
#include "base/lock.h"
#include "base/thread.h"
#include "tests/unit/unit.h"

#include <errno.h>

enum { THREADS = 40, ROUNDS = 500 };

static struct lock lock;
static unsigned long count;
static atomic_uint changed_errors;

static void *count_up(void *unused)
{
    for (int i = 0; i < ROUNDS; i++) {
        errno = 0;
        lock_take(&lock);
        changed_errors += errno != 0;
        unsigned long before = count;
        if (i % 100 == 0)
            thread_sleep(1000); /* sends the others to the turnstile */
        count = before + 1;
        lock_drop(&lock);
    }
    return unused;
}

static void run_crowd(void)
{
    pthread_t threads[THREADS];
    count = 0;
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, count_up, NULL), 0);
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(pthread_join(threads[i], NULL), 0);
    assert_int_equal(count, THREADS * ROUNDS);
    assert_int_equal(changed_errors, 0);
    assert_int_equal(lock.serving, lock.tickets);
}

static void one_thread_has_the_lock_at_a_time_as_the_tickets_wrap_round(void **state)
{
    (void)state;
    lock.tickets = lock.serving = UINT32_MAX - 3;
    run_crowd();
    assert_true(lock.tickets < UINT32_MAX - 3);
}

static void a_thread_that_never_passes_the_turnstile_stops_no_other(void **state)
{
    (void)state;
    lock.tickets++;
    run_crowd();
}

static void *try_briefly(void *taken)
{
    *(bool *)taken = lock_take_within(&lock, MILLISECOND);
    return NULL;
}

static void a_wait_with_a_limit_ends_without_the_lock(void **state)
{
    (void)state;
    bool is_taken = true;
    pthread_t thread;
    lock_take(&lock);
    assert_int_equal(pthread_create(&thread, NULL, try_briefly, &is_taken), 0);
    assert_int_equal(pthread_join(thread, NULL), 0);
    lock_drop(&lock);
    assert_false(is_taken);
    assert_true(lock_take_within(&lock, 0));
    lock_drop(&lock);
}

/* Each of two threads sleeps until the count has its parity, so a lost waking would stop both. */
static void *count_in_turn(void *parity)
{
    lock_take(&lock);
    for (int i = 0; i < ROUNDS; i++) {
        while (count % 2 != *(unsigned *)parity)
            lock_sleep(&lock);
        count++;
        lock_wake_all(&lock);
    }
    lock_drop(&lock);
    return NULL;
}

static void no_waking_is_lost(void **state)
{
    (void)state;
    pthread_t thread;
    unsigned odd = 1;
    count = 0;
    assert_int_equal(pthread_create(&thread, NULL, count_in_turn, &odd), 0);
    count_in_turn(&(unsigned){0});
    assert_int_equal(pthread_join(thread, NULL), 0);
    assert_int_equal(count, 2 * ROUNDS);
    assert_int_equal(lock.sleepers, 0);
}

static atomic_bool is_over;

static void *hold_again_and_again(void *unused)
{
    while (!is_over) {
        lock_take(&lock);
        count++;
        thread_sleep(MILLISECOND);
        lock_drop(&lock);
    }
    return unused;
}

/* Polling alone would all but never find the lock free. */
static void a_thread_that_retakes_the_lock_at_once_starves_no_other(void **state)
{
    (void)state;
    pthread_t thread;
    count = 0;
    assert_int_equal(pthread_create(&thread, NULL, hold_again_and_again, NULL), 0);
    unsigned long holds = 0;
    for (int i = 0; i < 20; i++) {
        thread_sleep(2 * MILLISECOND);
        lock_take(&lock);
        holds = count;
        lock_drop(&lock);
    }
    is_over = true;
    assert_int_equal(pthread_join(thread, NULL), 0);
    assert_in_range(holds, 0, 1000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_thread_has_the_lock_at_a_time_as_the_tickets_wrap_round),
        cmocka_unit_test(a_thread_that_never_passes_the_turnstile_stops_no_other),
        cmocka_unit_test(a_wait_with_a_limit_ends_without_the_lock),
        cmocka_unit_test(a_thread_that_retakes_the_lock_at_once_starves_no_other),
        cmocka_unit_test(no_waking_is_lost),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
