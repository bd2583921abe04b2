/* libtorch_python.so: the functions that torch.py calls through ctypes. */
#include "tests/pytorch/stand_in/stand_in.h"

using namespace torch::autograd;

namespace torch::autograd::python
{
struct PythonEngine : Engine {
    /* This qualified call is the one that goes through the library's GOT. */
    c10::intrusive_ptr<Future> execute_with_graph_task(const std::shared_ptr<GraphTask> &task,
                                                       NodePointer root,
                                                       InputBuffer &&inputs) override
    {
        return Engine::execute_with_graph_task(task, std::move(root), InputBuffer(inputs));
    }

    void thread_init() override
    {
        Engine::thread_init();
    }
};
} // namespace torch::autograd::python

/* One node of a backward pass. It calls its hook if it has one, and otherwise makes a gradient. */
struct Step {
    void (*hook)();
    size_t size;
    c10::DataPtr *gradient;
};

static at::HostAllocator *pinned_allocator()
{
#ifdef OLD
    return at::cuda::getCachingHostAllocator();
#else
    return at::getHostAllocator(c10::DeviceType::CUDA);
#endif
}

static void apply(Step &step)
{
    if (step.hook)
        step.hook();
    else
        step.gradient = new c10::DataPtr(c10::cuda::allocate(step.size, 0));
}

static NodePointer graph_of(Step *steps, size_t count)
{
    NodePointer root;
    for (Step *step = steps + count; step-- != steps;)
        root = {std::make_shared<Node>(Node{[step] { apply(*step); }, root})};
    return root;
}

/* The functions that allocate return NULL or 0 when there is no memory. */
extern "C" {
c10::DataPtr *new_tensor(size_t size, int device, bool is_pinned)
{
    try {
        return new c10::DataPtr(is_pinned ? pinned_allocator()->allocate(size)
                                          : c10::cuda::allocate(size, device));
    } catch (const std::bad_alloc &) {
        return nullptr;
    }
}

size_t run_backward(Step *steps, size_t count, bool is_on_cpu)
{
    static Engine *const engine = new python::PythonEngine();
    try {
        const auto task = std::make_shared<GraphTask>();
        return engine->execute_with_graph_task(task, graph_of(steps, count), {is_on_cpu})
            ->nodes_run;
    } catch (const std::bad_alloc &) {
        return 0;
    }
}

void delete_tensor(c10::DataPtr *tensor)
{
    delete tensor;
}

void empty_cache(int device)
{
    c10::cuda::empty_cache(device);
    pinned_allocator()->empty_cache();
}

c10::cuda::Settings *settings()
{
    return &c10::cuda::settings();
}

c10::cuda::Totals totals(int device)
{
    return c10::cuda::totals(device);
}

c10::Reports reports()
{
    return c10::reports();
}

size_t waiting_nodes()
{
    return count_waiting_nodes();
}
}
