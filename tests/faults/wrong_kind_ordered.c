/* Frees stream-ordered memory as pinned memory, at an address that has been freed before. */
#include "tests/faults/fault.h"

int main(void)
{
    void *block = NULL;
    OK(cudaMallocAsync(&block, 4096, NULL));
    OK(cudaFree(block));
    OK(cudaMallocAsync(&block, 4096, NULL)); /* ALLOCATED */
    REFUSED(cudaFreeHost(block));            /* FREED */
    OK(cudaFreeAsync(block, NULL));
    return 0;
}
