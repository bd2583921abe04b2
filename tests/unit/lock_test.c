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

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_thread_has_the_lock_at_a_time_as_the_tickets_wrap_round),
        cmocka_unit_test(a_thread_that_never_passes_the_turnstile_stops_no_other),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
