// calls plain|async|cub|rmm: times one allocator's calls. docs/performance.md describes each
// figure.
#include "bench/allocators.cuh"
#include "bench/timing.cuh"

#include <atomic>
#include <cmath>
#include <random>
#include <thread>

static constexpr size_t MIB = 1 << 20;
static constexpr double DURATION = 40000;

static cudaStream_t new_stream()
{
    cudaStream_t stream = nullptr;
    OK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    return stream;
}

// Each step frees a random one of 64 blocks, and allocates 256 B to 64 MiB in its place.
template <typename Allocator> struct Churn {
    Allocator &allocator;
    cudaStream_t stream;
    std::vector<std::pair<size_t, size_t>> plan; // the slot and the size
    std::vector<std::pair<void *, size_t>> slots{64};
    size_t steps = 0;

    Churn(Allocator &allocator, cudaStream_t stream) : allocator(allocator), stream(stream)
    {
        std::mt19937 random(1);
        for (int i = 0; i < 4096; i++)
            plan.push_back({random() % 64, std::exp2(8 + random() % 18000 / 1000.0)});
    }
    void operator()()
    {
        auto [slot, size] = plan[steps++ % 4096];
        if (slots[slot].first)
            allocator.free(slots[slot].first, slots[slot].second, stream);
        slots[slot] = {allocator.allocate(size, stream), size};
    }
    ~Churn()
    {
        for (auto [block, size] : slots)
            if (block)
                allocator.free(block, size, stream);
    }
};

template <typename Allocator>
static void time_random_sizes(Allocator &allocator, cudaStream_t stream, double set_up)
{
    Churn<Allocator> churn(allocator, stream);
    print_figure("cold start", set_up + 200 * time_calls(200, churn));
    time_calls(4096, churn);
    print_figure("random sizes", time_calls(4096, churn));
}

template <typename Allocator> static void time_pairs(Allocator &allocator, cudaStream_t stream)
{
    const std::pair<std::string, size_t> sizes[] = {{"256 B", 256},
                                                    {"64 KiB", 65536},
                                                    {"4 MiB", 4 * MIB},
                                                    {"64 MiB", 64 * MIB},
                                                    {"1 GiB", 1024 * MIB}};
    // While a small block is live, the driver keeps its page and is much faster.
    void *neighbour = allocator.allocate(256, stream);
    for (auto [name, size] : sizes) {
        auto pair = [&, size = size] {
            allocator.free(allocator.allocate(size, stream), size, stream);
        };
        print_figure(name + " pair", median_microseconds(DURATION, pair));
        print_figure(name + " pair, p99", quantile(time_batches(DURATION, 1, pair), 0.99));
    }
    allocator.free(neighbour, 256, stream);
}

struct Race {
    double microseconds_a_call; // of all the threads together
    double p99, slowest;
};

// Each thread repeats `call` on a stream of its own. Of fast calls, one in 64 is timed by itself.
template <typename Call> static Race race(int count, double duration, Call call)
{
    enum { WARMING, TIMING, ENDING };
    std::atomic<int> phase{WARMING};
    std::atomic<long> total{0};
    std::vector<std::vector<double>> samples(count);
    auto run = [&](std::vector<double> &times, cudaStream_t stream) {
        OK(cudaSetDevice(0));
        long warming = 0;
        for (; phase == WARMING; warming++)
            call(stream);
        long calls = 0;
        long stride = warming > 1000 ? 64 : 1;
        for (; phase == TIMING; calls++)
            calls % stride ? call(stream) : times.push_back(time_calls(1, [&] { call(stream); }));
        total += calls;
        OK(cudaStreamSynchronize(stream));
    };

    static std::vector<cudaStream_t> streams;
    std::vector<std::thread> threads;
    while (streams.size() < samples.size())
        streams.push_back(new_stream());
    for (int i = 0; i < count; i++)
        threads.emplace_back(run, std::ref(samples[i]), streams[i]);
    std::this_thread::sleep_for(std::chrono::duration<double, std::micro>(duration));
    double elapsed = time_calls(1, [&] {
        phase = TIMING;
        std::this_thread::sleep_for(std::chrono::duration<double, std::micro>(duration));
        phase = ENDING;
    });

    std::vector<double> all;
    for (int i = 0; i < count; i++) {
        threads[i].join();
        all.insert(all.end(), samples[i].begin(), samples[i].end());
    }
    return {elapsed / total, quantile(all, 0.99), quantile(all, 1)};
}

template <typename Allocator> static void time_threads(Allocator &allocator)
{
    for (int count : {1, 2, 4, 8, 16}) {
        Race result = race(count, 2 * DURATION, [&](cudaStream_t stream) {
            allocator.free(allocator.allocate(4 * MIB, stream), 4 * MIB, stream);
        });
        std::string name = std::to_string(count) + (count > 1 ? " threads" : " thread");
        print_figure(name, result.microseconds_a_call);
        if (count != 8)
            continue;
        print_figure(name + ", p99", result.p99);
        print_figure(name + ", slowest", result.slowest);
    }
}

// One block of threads, so that kernels on different streams can run side by side. It uses the
// memory as scratch: what it reads it has written, unless it is to show what a cold cache costs.
__global__ static void scramble(unsigned *words, unsigned count, bool writes_first)
{
    for (unsigned i = threadIdx.x; writes_first && i < count; i += blockDim.x)
        words[i] = i;
    __syncthreads();
    for (unsigned i = threadIdx.x; i < count; i += blockDim.x)
        words[i] = words[i] * 1664525 + i;
}

template <typename Allocator> static double time_kernels(Allocator &allocator, bool writes_first)
{
    Race result = race(8, 4 * DURATION, [&](cudaStream_t stream) {
        for (int i = 0; i < 4; i++) {
            void *block = allocator.allocate(4 * MIB, stream);
            scramble<<<1, 1024, 0, stream>>>(static_cast<unsigned *>(block), MIB, writes_first);
            allocator.free(block, 4 * MIB, stream);
        }
        OK(cudaStreamSynchronize(stream));
    });
    return result.microseconds_a_call / 4;
}

template <typename Allocator> static int time_all()
{
    cudaStream_t stream = new_stream();
    double start = microseconds();
    Allocator allocator;
    time_random_sizes(allocator, stream, microseconds() - start);
    time_pairs(allocator, stream);
    time_threads(allocator);
    print_figure("overlapping kernels", time_kernels(allocator, true));
    print_figure("overlapping kernels that read first", time_kernels(allocator, false));
    return 0;
}

int main(int argc, char **argv)
{
    std::string name = argc > 1 ? argv[1] : "";
#ifdef WITH_RMM
    return name == "rmm" ? time_all<Rmm>() : 2;
#else
    return name == "plain"   ? time_all<Plain>()
           : name == "async" ? time_all<Async>()
           : name == "cub"   ? time_all<Cub>()
                             : 2;
#endif
}
