/* Fork and exit. */
#include "tests/contract/contract.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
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

/* The child saves a buffer, while the parent frees it and fills the next ones. */
static void check_child_keeps_its_copy(size_t size)
{
    int go[2];
    char byte = 0;
    int status = 0;
    OK(pipe(go));
    CUdeviceptr block = allocate_recycled(&(struct shape){.kind = ON_HOST, .size = size});
    char *bytes = memset(host_pointer(block), 1, size);
    pid_t child = fork();
    if (child == 0)
        _exit(read(go[0], &byte, 1) != 1 || bytes[0] != 1 ||
              memcmp(bytes, bytes + 1, size - 1) != 0);
    OK(try_free(ON_HOST, block));
    for (int i = 0; i < 4; i++)
        memset(host_pointer(allocate(ON_HOST, size)), 2, size);
    CHECK_EQUAL(write(go[1], &byte, 1), 1);
    CHECK_EQUAL(waitpid(child, &status, 0), child);
    int fatal_signal = WTERMSIG(status); /* the status itself differs with a core dump */
    OK(fatal_signal);
    OK(status);
}

CASE(a_forked_child_keeps_pinned_memory_that_the_parent_frees)
{
    static const size_t sizes[] = {1000, 3 * MIB, 8 * MIB};
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++)
        check_child_keeps_its_copy(sizes[i]);
}

bool threads_are_running;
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

static void *allocate_free_and_fail(void *unused)
{
    CUdeviceptr block = 0;
    OK(cu.CtxSetCurrent(primary));
    keep_blocks();
    free_kept_blocks();
    CHECK_EQUAL(cu.MemFree(kept[0]), CUDA_ERROR_INVALID_VALUE);
    CHECK_EQUAL(cu.MemAlloc(&block, 1024 * GIB), CUDA_ERROR_OUT_OF_MEMORY);
    return unused;
}

CASE(a_thread_with_the_smallest_stack_may_allocate)
{
    pthread_attr_t attributes;
    pthread_t thread = 0;
    OK(pthread_attr_init(&attributes));
#ifndef __SANITIZE_ADDRESS__                           /* which pads every frame */
    size_t for_driver = gpu_is_simulated() ? 0 : 8192; /* its allocation overflows the smallest */
    OK(pthread_attr_setstacksize(&attributes, (size_t)PTHREAD_STACK_MIN + for_driver));
#endif
    OK(pthread_attr_setguardsize(&attributes, MIB));
    OK(pthread_create(&thread, &attributes, allocate_free_and_fail, NULL));
    thread_join(thread);
}
