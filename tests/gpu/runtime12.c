/* On the CUDA 12 runtime. It declares its own functions, as the installed toolkit may be any. */
#include "tests/support/check.h"

#include <stddef.h>
#include <stdio.h>

int cudaRuntimeGetVersion(int *version);
int cudaMalloc(void **block, size_t size);
int cudaMallocHost(void **block, size_t size);
int cudaMemsetAsync(void *block, int value, size_t size, void *stream);
int cudaMemcpyAsync(void *to, const void *from, size_t size, int kind, void *stream);
int cudaFree(void *block);
int cudaFreeHost(void *block);
int cudaDeviceReset(void);

enum { DEVICE_TO_HOST = 2, SIZE = 3 << 20 };

int main(void)
{
    int version = 0;
    OK(cudaRuntimeGetVersion(&version));
    CHECK_EQUAL(version / 1000, 12);
    for (int round = 0; round < 100; round++) {
        void *device = NULL;
        unsigned char *host = NULL;
        OK(cudaMalloc(&device, SIZE));
        OK(cudaMallocHost((void **)&host, SIZE));
        OK(cudaMemsetAsync(device, round, SIZE, NULL));
        OK(cudaMemcpyAsync(host, device, SIZE, DEVICE_TO_HOST, NULL));
        OK(cudaFree(device));
        printf("%d %d\n", host[0], host[SIZE - 1]);
        OK(cudaFreeHost(host));
        if (round == 50)
            OK(cudaDeviceReset());
    }
    return 0;
}
