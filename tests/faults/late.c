/*
 * Usage: late KIND CALL
 * After CUDA has shut down, frees a block, copies from it, or frees another while it is at hand.
 * The call "cancelled" is a copy on a thread that has been cancelled, and then a free.
 */
#include "tests/faults/fault.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>

enum { SIZE = 4 << 20 };

static const char *kind, *call;
static void *block, *other;

static int make(void)
{
    if (strcmp(kind, "registered") == 0)
        return cudaHostRegister(block = aligned_alloc(4096, SIZE), SIZE, 0);
    if (strcmp(kind, "managed") == 0)
        return cudaMallocManaged(&block, SIZE, cudaMemAttachGlobal);
    if (strcmp(kind, "stream-ordered") == 0)
        return cudaMallocAsync(&block, SIZE, NULL);
    return cudaMalloc(&block, SIZE); /* MADE */
}

static void free_block(void)
{
    if (strcmp(kind, "registered") == 0)
        cudaHostUnregister(block);
    else if (strcmp(kind, "stream-ordered") == 0)
        cudaFreeAsync(block, NULL);
    else
        cudaFree(block);
}

/* Frees with the block in registers that the runtime preserves for its caller. */
static void free_other(void)
{
#ifdef __x86_64__
    register void *first __asm__("r14") = block;
    register void *second __asm__("r15") = block;
    __asm__ volatile("" : "+r"(first), "+r"(second));
    cudaFree(other);
    __asm__ volatile("" : : "r"(first), "r"(second));
#else
    cudaFree(other);
#endif
}

static void copy_block(void)
{
    char copy[16];
    cudaMemcpy(copy, block, sizeof copy, cudaMemcpyDefault);
}

static void *copy_while_cancelled(void *unused)
{
    pthread_cancel(pthread_self());
    errno = 0;
    copy_block();
    return errno == 0 ? block : unused;
}

static void free_if_a_cancelled_copy_returns(void)
{
    pthread_t thread = 0;
    void *result = NULL;
    if (pthread_create(&thread, NULL, copy_while_cancelled, NULL) == 0 &&
        pthread_join(thread, &result) == 0 && result == block)
        free_block();
}

static void after_shutdown(void)
{
    if (strcmp(call, "free") == 0)
        free_block();
    else if (strcmp(call, "copy") == 0)
        copy_block();
    else if (strcmp(call, "other") == 0)
        free_other();
    else
        free_if_a_cancelled_copy_returns();
}

int main(int argc, char **argv)
{
    OK(argc != 3 || atexit(after_shutdown));
    kind = argv[1];
    call = argv[2];
    OK(make());
    OK(strcmp(call, "other") == 0 && cudaMalloc(&other, 100));
    return 0;
}
