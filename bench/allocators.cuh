// The allocators that are compared, each set up as someone who wants speed from it would.
#pragma once

#include "tests/gpu/check.cuh"

#include <cstdint>

#ifdef WITH_RMM
#include <rmm/mr/cuda_memory_resource.hpp>
#include <rmm/mr/pool_memory_resource.hpp>

struct Rmm {
    rmm::mr::pool_memory_resource pool{rmm::mr::cuda_memory_resource{}, size_t{2} << 30};
    void *allocate(size_t size, cudaStream_t stream)
    {
        return pool.allocate(cuda::stream_ref{stream}, size, 256);
    }
    void free(void *block, size_t size, cudaStream_t stream)
    {
        pool.deallocate(cuda::stream_ref{stream}, block, size, 256);
    }
};
#else
#include <cub/util_allocator.cuh>

// The stock driver, or gpupool if it is preloaded.
struct Plain {
    void *allocate(size_t size, cudaStream_t)
    {
        void *block = nullptr;
        OK(cudaMalloc(&block, size));
        return block;
    }
    void free(void *block, size_t, cudaStream_t)
    {
        OK(cudaFree(block));
    }
};

struct Async {
    Async()
    {
        cudaMemPool_t pool = nullptr;
        uint64_t never = UINT64_MAX;
        OK(cudaDeviceGetDefaultMemPool(&pool, 0));
        OK(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &never));
    }
    void *allocate(size_t size, cudaStream_t stream)
    {
        void *block = nullptr;
        OK(cudaMallocAsync(&block, size, stream));
        return block;
    }
    void free(void *block, size_t, cudaStream_t stream)
    {
        OK(cudaFreeAsync(block, stream));
    }
};

// By default CUB would cache only 6 MiB, in blocks of up to 2 MiB.
struct Cub {
    cub::CachingDeviceAllocator cache{2U, 8U};
    void *allocate(size_t size, cudaStream_t stream)
    {
        void *block = nullptr;
        OK(cache.DeviceAllocate(&block, size, stream));
        return block;
    }
    void free(void *block, size_t, cudaStream_t)
    {
        OK(cache.DeviceFree(block));
    }
};
#endif
