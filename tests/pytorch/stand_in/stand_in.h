/*
 * A stand-in for PyTorch, on the simulated driver. Its libraries have PyTorch's file names, and
 * whatever gpupool hooks or calls has PyTorch's mangled name and layout. The rest is simpler.
 *
 * The stand-in is built three times:
 *
 *   by default      it has the symbols of PyTorch 2.16
 *   with OLD        it has those of PyTorch 2.4
 *   with UNKNOWN    it is a release in which everything that gpupool looks for has changed
 */
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>

#ifdef UNKNOWN
#define reportMemoryUsageToProfiler reportUsage
#define reportOutOfMemoryToProfiler reportFailure
#define execute_with_graph_task execute_task
#endif

/* libc10.so */
namespace c10
{
enum class DeviceType : int8_t { CPU, CUDA };

struct Device {
    DeviceType type;
    int8_t index;
};

struct DataPtr {
    void *data;
    std::unique_ptr<void, void (*)(void *)> context;
    Device device;
};

struct Allocator {
    virtual ~Allocator() = default;
#ifdef UNKNOWN
    virtual void prepare();
#endif
    virtual DataPtr allocate(size_t size) = 0;
    virtual bool is_simple_data_ptr(const DataPtr &pointer) const;
};

void reportMemoryUsageToProfiler(void *address, int64_t change, size_t allocated, size_t reserved,
                                 Device device);
void reportOutOfMemoryToProfiler(int64_t size, size_t allocated, size_t reserved, Device device);

/* What those two functions have been told, which is what torch.profiler would see. */
struct Reports {
    int64_t allocations, frees, bytes, failures, failed_bytes;
};
Reports reports();

namespace detail
{
template <class T> struct intrusive_target_default_null_type;
}

/* Its destructor makes it a value that is passed and returned in memory, as PyTorch's is. */
template <class T, class Null = detail::intrusive_target_default_null_type<T>>
struct intrusive_ptr : std::shared_ptr<T> {
};
} // namespace c10

/* libc10_cuda.so */
namespace c10::cuda
{
struct Settings {
    size_t limit;         /* on the reserved bytes, as from set_per_process_memory_fraction() */
    bool is_expandable;   /* must be set before the first allocation */
    bool skips_reporting; /* so that gpupool's sum differs from the allocator's */
    bool reports_late;    /* so that time passes between a new segment and its first tensor */
};

struct Totals {
    size_t allocated, reserved, most_reserved;
};

void use_device(int index);
DataPtr allocate(size_t size, int device); /* throws std::bad_alloc */
void empty_cache(int device);
Settings &settings();
Totals totals(int device);
} // namespace c10::cuda

/* libtorch_cpu.so and libtorch_cuda.so */
namespace at
{
struct HostAllocator : c10::Allocator {
    virtual void empty_cache() = 0;
};

#ifdef OLD
namespace cuda
{
HostAllocator *getCachingHostAllocator();
}
#else
HostAllocator *getHostAllocator(c10::DeviceType type);
void setHostAllocator(HostAllocator *allocator);
#endif
} // namespace at

/* libtorch_cpu.so */
namespace torch::autograd
{
struct Node;
#ifdef OLD
using NodePointer = std::shared_ptr<Node>;
#else
using NodePointer = c10::intrusive_ptr<Node>;
#endif

struct Node {
    std::function<void()> apply;
    NodePointer next;
};

struct InputBuffer {
    bool is_on_cpu;
};

struct Future {
    size_t nodes_run;
};

struct GraphTask {
    char earlier_members[0xb8];
    size_t nodes_in_graph;
    Future future;
    std::exception_ptr error;
    bool is_done;
};

struct Engine {
    virtual ~Engine() = default;
    /* Returns when every node has run, or throws what a node threw. */
    virtual c10::intrusive_ptr<Future>
    execute_with_graph_task(const std::shared_ptr<GraphTask> &task, NodePointer root,
                            InputBuffer &&inputs);
    virtual void thread_init();
};

const size_t *get_current_graph_task_nodes_in_graph();
size_t count_waiting_nodes();
} // namespace torch::autograd
