/* libtorch_cpu.so: the engine that runs a backward pass on a thread of its own. */
#include "tests/pytorch/stand_in/stand_in.h"

#include <condition_variable>
#include <deque>
#include <thread>
#include <utility>

#ifndef OLD
namespace at
{
static HostAllocator *host_allocator;

HostAllocator *getHostAllocator(c10::DeviceType type)
{
    return type == c10::DeviceType::CUDA ? host_allocator : nullptr;
}

void setHostAllocator(HostAllocator *allocator)
{
    host_allocator = allocator;
}
} // namespace at
#endif

namespace torch::autograd
{
struct Work {
    GraphTask *task;
    NodePointer node;
};

struct Queue {
    std::mutex mutex;
    std::condition_variable has_changed;
    std::deque<Work> waiting;
    bool has_worker;
};

/* The queue is never destroyed, because the worker still waits on it at exit. */
static Queue &queue = *new Queue();
static thread_local GraphTask *current_task;
static thread_local bool is_worker;

/* Returns the node that is to run next, if any. */
static NodePointer run_node(GraphTask &task, const NodePointer &node)
{
    GraphTask *outer = std::exchange(current_task, &task);
    try {
        node->apply();
        task.future.nodes_run++;
    } catch (...) {
        task.error = std::current_exception();
    }
    current_task = outer;
    return task.error ? NodePointer() : node->next;
}

/* A task's next node goes to the back of the queue, so the nodes of several tasks alternate. */
void Engine::thread_init()
{
    is_worker = true;
    for (std::unique_lock lock(queue.mutex);; queue.has_changed.notify_all()) {
        queue.has_changed.wait(lock, [] { return !queue.waiting.empty(); });
        const Work work = queue.waiting.front();
        queue.waiting.pop_front();
        lock.unlock();
        const NodePointer next = run_node(*work.task, work.node);
        lock.lock();
        if (next)
            queue.waiting.push_back({work.task, next});
        work.task->is_done = !next;
    }
}

static void run_on_worker(Engine *engine, GraphTask &task, const NodePointer &root)
{
    std::unique_lock lock(queue.mutex);
    if (!std::exchange(queue.has_worker, true))
        std::thread(&Engine::thread_init, engine).detach();
    queue.waiting.push_back({&task, root});
    queue.has_changed.notify_all();
    queue.has_changed.wait(lock, [&] { return task.is_done; });
}

/* As in PyTorch, the caller runs the CPU's nodes, and the worker runs a pass that it starts. */
c10::intrusive_ptr<Future> Engine::execute_with_graph_task(const std::shared_ptr<GraphTask> &task,
                                                           NodePointer root, InputBuffer &&inputs)
{
    if (is_worker || inputs.is_on_cpu)
        while (root)
            root = run_node(*task, root);
    else
        run_on_worker(this, *task, root);
    if (task->error)
        std::rethrow_exception(task->error);
    return {std::make_shared<Future>(task->future)};
}

const size_t *get_current_graph_task_nodes_in_graph()
{
    return current_task ? &current_task->nodes_in_graph : nullptr;
}

size_t count_waiting_nodes()
{
    const std::lock_guard lock(queue.mutex);
    return queue.waiting.size();
}
} // namespace torch::autograd
