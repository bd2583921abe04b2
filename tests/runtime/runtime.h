/* As much of the CUDA runtime as the programs in tests/faults use, for machines without nvcc. */
#pragma once

#include <stddef.h>

enum { cudaErrorInvalidValue = 1, cudaErrorMemoryAllocation = 2, cudaErrorCudartUnloading = 4 };
enum { cudaMemcpyDefault = 4, cudaMemAttachGlobal = 1 };

int cudaMalloc(void **block, size_t size);
int cudaMallocHost(void **block, size_t size);
int cudaMallocManaged(void **block, size_t size, unsigned flags);
int cudaMallocAsync(void **block, size_t size, void *stream);
int cudaHostRegister(void *block, size_t size, unsigned flags);
int cudaHostUnregister(void *block);
int cudaFreeAsync(void *block, void *stream);
int cudaFree(void *block);
int cudaFreeHost(void *block);
int cudaMemset(void *address, int value, size_t size);
int cudaMemcpy(void *to, const void *from, size_t size, int direction);
int cudaDeviceReset(void);
