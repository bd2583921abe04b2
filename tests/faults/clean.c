/* No fault: every block is freed, some only at exit, and some after the driver has shut down. */
#include "tests/faults/fault.h"

#include <pthread.h>

static void *for_constructor, *for_early_handler, *for_late_handler;

static void free_like_a_static_destructor(void)
{
    cudaFree(for_constructor);
}

__attribute__((constructor)) static void construct(void)
{
    OK(atexit(free_like_a_static_destructor));
}

static void *free_pinned(void *block)
{
    cudaFreeHost(block);
    return NULL;
}

/* Has a worker clean up, as a static thread pool does. */
static void early_handler(void)
{
    pthread_t worker = 0;
    OK(pthread_create(&worker, NULL, free_pinned, for_early_handler));
    OK(pthread_join(worker, NULL));
}

static void late_handler(void)
{
    OK(cudaFree(for_late_handler));
}

int main(void)
{
    void *block = NULL;
    OK(atexit(early_handler));
    OK(cudaMalloc(&for_constructor, 1000));
    OK(cudaMallocHost(&for_early_handler, 2000));
    OK(cudaMalloc(&for_late_handler, 3 << 20));
    OK(atexit(late_handler));
    OK(cudaMalloc(&block, 4096));
    OK(cudaMemset(block, 1, 4096));
    OK(cudaFree(block));
    return 0;
}
