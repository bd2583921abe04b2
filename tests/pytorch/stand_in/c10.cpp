/* libc10.so: the functions through which allocators inform PyTorch's profiler. */
#include "tests/pytorch/stand_in/stand_in.h"

#include <mutex>

namespace c10
{
static std::mutex mutex;
static Reports seen;

void reportMemoryUsageToProfiler(void *, int64_t change, size_t, size_t, Device)
{
    const std::lock_guard lock(mutex);
    (change > 0 ? seen.allocations : seen.frees)++;
    seen.bytes += change;
}

void reportOutOfMemoryToProfiler(int64_t size, size_t, size_t, Device)
{
    const std::lock_guard lock(mutex);
    seen.failures++;
    seen.failed_bytes += size;
}

Reports reports()
{
    const std::lock_guard lock(mutex);
    return seen;
}

#ifdef UNKNOWN
void Allocator::prepare()
{
}
#endif

bool Allocator::is_simple_data_ptr(const DataPtr &pointer) const
{
    return pointer.data == pointer.context.get();
}
} // namespace c10
