/* Unregisters pinned memory, which was never registered. */
#include "tests/faults/fault.h"

int main(int argc, char **argv)
{
    void *block = NULL;
    OK(argc != 2 || cudaMallocHost(&block, strtoul(argv[1], NULL, 10) << 20)); /* ALLOCATED */
    REFUSED(cudaHostUnregister(block));                                        /* FREED */
    OK(cudaFreeHost(block));
    return 0;
}
