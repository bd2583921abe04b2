/* libtorch_cuda.so: the allocator of pinned memory, which caches blocks of 2^n bytes. */
#include "tests/pytorch/stand_in/stand_in.h"

#include <cuda.h>
#include <map>
#include <mutex>

namespace at::cuda
{
/* A DataPtr's context is its Block, so a deleter that is given the data's address fails. */
struct Block {
    void *data;
    size_t size;
};

static std::mutex mutex;
static auto &unused = *new std::multimap<size_t, void *>();

static void *obtain(size_t size)
{
    const std::lock_guard lock(mutex);
    if (auto cached = unused.extract(size))
        return cached.mapped();
    void *data = nullptr;
    c10::cuda::use_device(0);
    if (cuMemHostAlloc(&data, size, 0) != CUDA_SUCCESS)
        throw std::bad_alloc();
    return data;
}

static void keep_for_reuse(void *context)
{
    const std::unique_ptr<Block> block(static_cast<Block *>(context));
    const std::lock_guard lock(mutex);
    unused.emplace(block->size, block->data);
}

struct CachingHostAllocator : HostAllocator {
    c10::DataPtr allocate(size_t size) override
    {
        const c10::Device host = {c10::DeviceType::CPU, -1};
        if (size == 0)
            return {nullptr, {nullptr, keep_for_reuse}, host};
        size_t rounded = 1;
        while (rounded < size)
            rounded *= 2;
        void *data = obtain(rounded);
        return {data, {new Block{data, rounded}, keep_for_reuse}, host};
    }

    void empty_cache() override
    {
        const std::lock_guard lock(mutex);
        for (const auto &[size, data] : unused)
            cuMemFreeHost(data);
        unused.clear();
    }
};

static HostAllocator *const allocator = new CachingHostAllocator();

#ifdef OLD
HostAllocator *getCachingHostAllocator()
{
    return allocator;
}
#else
static const bool is_registered = (setHostAllocator(allocator), true);
#endif
} // namespace at::cuda
