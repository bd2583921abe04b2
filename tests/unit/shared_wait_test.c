#include "interpose/driver/shared_wait.h"
#include "tests/unit/unit.h"

enum { THREADS = 4, ROUNDS = 20000 };

static struct shared_wait shared;
static _Atomic uint64_t submitted, finished, waits, early;

/* Finishes the work from before it began, and no more. Every third fails, and finishes none. */
static CUresult wait(void *unused)
{
    (void)unused;
    uint64_t covered = submitted;
    for (int i = 0; i < 20; i++)
        thread_relax();
    if (++waits % 3 == 0)
        return CUDA_ERROR_UNKNOWN;
    for (uint64_t seen = finished; seen < covered; seen = finished)
        atomic_compare_exchange_weak(&finished, &seen, covered);
    return CUDA_SUCCESS;
}

static void *submit_and_wait(void *unused)
{
    for (int i = 0; i < ROUNDS; i++) {
        uint64_t work = ++submitted;
        if (shared_wait_join(&shared, wait, NULL) == CUDA_SUCCESS)
            early += finished < work;
    }
    return unused;
}

static void no_thread_returns_before_its_work_has_finished(void **state)
{
    (void)state;
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, submit_and_wait, NULL), 0);
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(pthread_join(threads[i], NULL), 0);
    assert_int_equal(early, 0);
    assert_true(finished > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_thread_returns_before_its_work_has_finished),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
