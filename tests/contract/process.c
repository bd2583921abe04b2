/* Fork and exit. */
#include "tests/contract/contract.h"

#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static CUdeviceptr kept[SHAPE_COUNT];
static bool free_in_destructor;

static void keep_blocks(void)
{
    FOR_EACH_SHAPE (shape)
        kept[shape - shapes] = allocate_recycled(shape);
}

/* The driver may have shut down by now, which is the one error allowed. */
static bool works_or_is_shut_down(CUresult result)
{
    CHECK(result == CUDA_SUCCESS || result == CUDA_ERROR_DEINITIALIZED);
    return result == CUDA_SUCCESS;
}

static void free_kept_blocks(void)
{
    FOR_EACH_SHAPE (shape)
        works_or_is_shut_down(try_free(shape->kind, kept[shape - shapes]));
}

static void *churn(void *stop)
{
    works_or_is_shut_down(cu.CtxSetCurrent(primary));
    for (unsigned i = 0; !stop || !*(_Atomic bool *)stop; i++) {
        const struct shape *shape = &shapes[i % SHAPE_COUNT];
        CUdeviceptr block = 0;
        if (works_or_is_shut_down(try_allocate(shape->kind, &block, shape->size)))
            works_or_is_shut_down(try_free(shape->kind, block));
    }
    return NULL;
}

static void be_the_child(void)
{
    FOR_EACH_SHAPE (shape) {
        CUdeviceptr block = 0;
        CHECK_EQUAL(try_allocate(shape->kind, &block, shape->size), CUDA_ERROR_NOT_INITIALIZED);
        CHECK_EQUAL(try_free(shape->kind, kept[shape - shapes]), CUDA_ERROR_NOT_INITIALIZED);
    }
    exit(0);
}

static void fork_a_child(void)
{
    int status = 0;
    pid_t child = fork();
    if (child == 0)
        be_the_child();
    CHECK_EQUAL(waitpid(child, &status, 0), child);
    OK(status);
}

CASE(a_forked_child_cannot_use_the_gpu)
{
    keep_blocks();
    fork_a_child();
    free_kept_blocks();
}

CASE(a_forked_child_shares_pinned_memory)
{
    volatile char *block = host_pointer(allocate(ON_HOST, 3 * MIB));
    *block = 1;
    pid_t child = fork();
    if (child == 0) {
        *block = 2;
        _exit(0);
    }
    CHECK_EQUAL(waitpid(child, NULL, 0), child);
    CHECK_EQUAL(*block, 2);
}

/* LeakSanitizer hangs in a child that was forked while another thread was inside its malloc. */
static bool threads_are_running;
int __lsan_is_turned_off(void);
int __lsan_is_turned_off(void)
{
    return threads_are_running;
}

CASE(fork_while_other_threads_allocate)
{
    _Atomic bool stop = false;
    keep_blocks();
    threads_are_running = true;
    pthread_t threads[] = {thread_start(churn, &stop), thread_start(churn, &stop)};
    for (int i = 0; i < 20; i++)
        fork_a_child();
    stop = true;
    thread_join(threads[0]);
    thread_join(threads[1]);
    threads_are_running = false;
    free_kept_blocks();
}

CASE(free_from_atexit)
{
    keep_blocks();
    OK(atexit(free_kept_blocks));
}

__attribute__((destructor)) static void destructor(void)
{
    if (free_in_destructor)
        free_kept_blocks();
}

CASE(free_from_a_destructor)
{
    keep_blocks();
    free_in_destructor = true;
}

CASE(exit_while_other_threads_allocate)
{
    warm_up();
    for (int i = 0; i < 4; i++)
        OK(pthread_detach(thread_start(churn, NULL)));
    usleep(2000);
}
