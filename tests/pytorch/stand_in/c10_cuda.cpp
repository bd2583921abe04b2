/*
 * libc10_cuda.so: a caching allocator. It cuts tensors from segments, and gives unused segments
 * back only in empty_cache() or when it cannot get another.
 *
 * In the expandable mode, the only segment is a range of addresses, whose pages are mapped as
 * tensors need them.
 */
#include "tests/pytorch/stand_in/stand_in.h"

#include <cuda.h>
#include <map>
#include <mutex>
#include <unistd.h>
#include <vector>

namespace c10::cuda
{
constexpr size_t MIB = 1 << 20;
constexpr size_t BLOCK_UNIT = 512, SEGMENT_UNIT = 2 * MIB, PAGE = 20 * MIB, RANGE = 200 * PAGE;
constexpr int DEVICE_COUNT = 2;

static size_t round_up(size_t value, size_t unit)
{
    return (value + unit - 1) / unit * unit;
}

struct Block {
    size_t size;
    CUdeviceptr segment;
    bool is_used;
};

class DeviceAllocator
{
  public:
    explicit DeviceAllocator(int8_t index) : device{DeviceType::CUDA, index}
    {
    }

    CUdeviceptr allocate(size_t size)
    {
        const std::lock_guard lock(mutex);
        CUdeviceptr address = find_room(size);
        if (!address) {
            release_unused();
            address = find_room(size);
        }
        if (!address) {
            reportOutOfMemoryToProfiler(int64_t(size), sums.allocated, sums.reserved, device);
            throw std::bad_alloc();
        }
        take(address, size);
        sums.allocated += size;
        report(address, int64_t(size));
        return address;
    }

    void free(CUdeviceptr address)
    {
        const std::lock_guard lock(mutex);
        auto block = blocks.find(address);
        const size_t size = block->second.size;
        block->second.is_used = false;
        merge_with_next(block);
        if (block != blocks.begin())
            merge_with_next(std::prev(block));
        sums.allocated -= size;
        report(address, -int64_t(size));
    }

    void empty_cache()
    {
        const std::lock_guard lock(mutex);
        release_unused();
    }

    Totals totals()
    {
        const std::lock_guard lock(mutex);
        return sums;
    }

  private:
    using Blocks = std::map<CUdeviceptr, Block>;

    Device device;
    std::mutex mutex;
    Blocks blocks;
    std::map<CUdeviceptr, CUmemGenericAllocationHandle> pages;
    Totals sums{};

    void report(CUdeviceptr address, int64_t change) const
    {
        if (settings().reports_late)
            usleep(20000);
        if (!settings().skips_reporting)
            reportMemoryUsageToProfiler(reinterpret_cast<void *>(address), change, sums.allocated,
                                        sums.reserved, device);
    }

    void take(CUdeviceptr address, size_t size)
    {
        Block &block = blocks.at(address);
        if (block.size > size)
            blocks[address + size] = {block.size - size, block.segment, false};
        block = {size, block.segment, true};
    }

    void merge_with_next(Blocks::iterator block)
    {
        auto next = std::next(block);
        if (next == blocks.end() || next->second.segment != block->second.segment ||
            next->second.is_used || block->second.is_used)
            return;
        block->second.size += next->second.size;
        blocks.erase(next);
    }

    CUdeviceptr best_fit(size_t size) const
    {
        CUdeviceptr best = 0;
        for (const auto &[address, block] : blocks)
            if (!block.is_used && block.size >= size &&
                (!best || block.size < blocks.at(best).size))
                best = address;
        return best;
    }

    /* The address of an unused block that has memory for so many bytes, or 0. */
    CUdeviceptr find_room(size_t size)
    {
        if (!settings().is_expandable)
            return best_fit(size) ?: add_segment(round_up(size, SEGMENT_UNIT));
        if (blocks.empty())
            reserve_range();
        const CUdeviceptr address = best_fit(size);
        return address && map_pages(missing_pages(address, size)) ? address : 0;
    }

    bool may_reserve(size_t size) const
    {
        return !settings().limit || sums.reserved + size <= settings().limit;
    }

    void count_reserved(size_t size)
    {
        sums.reserved += size;
        sums.most_reserved = std::max(sums.most_reserved, sums.reserved);
    }

    CUdeviceptr add_segment(size_t size)
    {
        CUdeviceptr address = 0;
        if (!may_reserve(size) || cuMemAlloc(&address, size) != CUDA_SUCCESS)
            return 0;
        blocks[address] = {size, address, false};
        count_reserved(size);
        return address;
    }

    /* The simulated driver does not align a range, as the real one does. */
    void reserve_range()
    {
        CUdeviceptr address = 0;
        cuMemAddressReserve(&address, RANGE + SEGMENT_UNIT, 0, 0, 0);
        address = round_up(address, SEGMENT_UNIT);
        blocks[address] = {RANGE, address, false};
    }

    std::vector<CUdeviceptr> missing_pages(CUdeviceptr address, size_t size) const
    {
        std::vector<CUdeviceptr> missing;
        const CUdeviceptr first = address - (address - blocks.begin()->first) % PAGE;
        for (CUdeviceptr page = first; page < address + size; page += PAGE)
            if (pages.count(page) == 0)
                missing.push_back(page);
        return missing;
    }

    /* As in PyTorch, every page is created before any is mapped, and a failure undoes them all. */
    bool map_pages(const std::vector<CUdeviceptr> &wanted)
    {
        if (!may_reserve(wanted.size() * PAGE))
            return false;
        const auto handles = create_pages(wanted.size());
        if (handles.size() < wanted.size()) {
            for (auto handle : handles)
                cuMemRelease(handle);
            return false;
        }
        for (size_t i = 0; i < wanted.size(); i++)
            cuMemMap(wanted[i], PAGE, 0, pages[wanted[i]] = handles[i], 0);
        count_reserved(wanted.size() * PAGE);
        return true;
    }

    std::vector<CUmemGenericAllocationHandle> create_pages(size_t count) const
    {
        CUmemAllocationProp properties{};
        properties.type = CU_MEM_ALLOCATION_TYPE_PINNED;
        properties.location = {CU_MEM_LOCATION_TYPE_DEVICE, device.index};
        std::vector<CUmemGenericAllocationHandle> handles;
        CUmemGenericAllocationHandle handle = 0;
        while (handles.size() < count && cuMemCreate(&handle, PAGE, &properties, 0) == CUDA_SUCCESS)
            handles.push_back(handle);
        return handles;
    }

    void unmap_pages_within(CUdeviceptr address, size_t size)
    {
        auto page = pages.lower_bound(address);
        while (page != pages.end() && page->first + PAGE <= address + size) {
            cuMemUnmap(page->first, PAGE);
            cuMemRelease(page->second);
            sums.reserved -= PAGE;
            page = pages.erase(page);
        }
    }

    bool is_whole_segment(CUdeviceptr address, const Block &block) const
    {
        auto next = blocks.upper_bound(address);
        return block.segment == address &&
               (next == blocks.end() || next->second.segment != address);
    }

    void release_unused()
    {
        for (const auto &[address, block] : Blocks(blocks)) {
            if (block.is_used)
                continue;
            if (settings().is_expandable) {
                unmap_pages_within(address, block.size);
            } else if (is_whole_segment(address, block)) {
                cuMemFree(address);
                sums.reserved -= block.size;
                blocks.erase(address);
            }
        }
    }
};

/* The allocators are never destroyed, because a tensor may be freed at any time during the exit. */
static DeviceAllocator &allocator_of(int device)
{
    static auto *const allocators =
        new DeviceAllocator[DEVICE_COUNT]{DeviceAllocator(0), DeviceAllocator(1)};
    return allocators[device];
}

template <int device> static void free_on(void *address)
{
    allocator_of(device).free(reinterpret_cast<CUdeviceptr>(address));
}

void use_device(int index)
{
    thread_local CUcontext contexts[DEVICE_COUNT];
    if (!contexts[index] && cuInit(0) == CUDA_SUCCESS)
        cuDevicePrimaryCtxRetain(&contexts[index], index);
    cuCtxSetCurrent(contexts[index]);
}

DataPtr allocate(size_t size, int device)
{
    use_device(device);
    void *data =
        reinterpret_cast<void *>(allocator_of(device).allocate(round_up(size, BLOCK_UNIT)));
    return {
        data, {data, device == 0 ? free_on<0> : free_on<1>}, {DeviceType::CUDA, int8_t(device)}};
}

void empty_cache(int device)
{
    use_device(device);
    allocator_of(device).empty_cache();
}

Settings &settings()
{
    static Settings all;
    return all;
}

Totals totals(int device)
{
    return allocator_of(device).totals();
}
} // namespace c10::cuda
