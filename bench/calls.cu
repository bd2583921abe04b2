// calls plain|async|cub|rmm [cold]: times one allocator's calls, or only its cold start.
// docs/performance.md describes each figure.
#include "bench/allocators.cuh"
#include "bench/timing.cuh"

#include <atomic>
#include <cmath>
#include <random>
#include <thread>

static constexpr size_t MIB = 1 << 20, THREADS = 8;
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

template <typename Allocator> static void time_cold_start(cudaStream_t stream)
{
    double start = microseconds();
    Allocator allocator;
    double set_up = microseconds() - start;
    Churn<Allocator> churn(allocator, stream);
    print_figure("cold start", set_up + 200 * time_calls(200, churn));
}

template <typename Allocator>
static void time_random_sizes(Allocator &allocator, cudaStream_t stream)
{
    Churn<Allocator> churn(allocator, stream);
    time_calls(4096, churn);
    std::vector<double> passes;
    while (passes.size() < 3)
        passes.push_back(time_calls(4096, churn));
    print_figure("random sizes", quantile(passes, 0.5));
}

// cudaMallocAsync is fastest in a pool that nothing has divided yet, so the main pair comes first.
template <typename Allocator> static void time_pairs(Allocator &allocator, cudaStream_t stream)
{
    auto pair_of = [&](size_t size) {
        return [&, size] { allocator.free(allocator.allocate(size, stream), size, stream); };
    };
    print_figure("4 MiB pair", median_microseconds(DURATION, pair_of(4 * MIB)));
    print_figure("4 MiB pair, p99", quantile(time_batches(DURATION, 1, pair_of(4 * MIB)), 0.99));
    // While a small block is live, the driver keeps its page and is much faster.
    void *neighbour = allocator.allocate(256, stream);
    print_figure("256 B pair", median_microseconds(DURATION, pair_of(256)));
    allocator.free(neighbour, 256, stream);
    print_figure("1 GiB pair", median_microseconds(DURATION, pair_of(1024 * MIB)));
}

struct Race {
    double microseconds_a_call; // of all the threads together
    double slowest;
};

// Each thread repeats `call` on a stream of its own. Timing each call would slow the fast ones, so
// `slowest` is found only on request.
template <typename Call> static Race race(double duration, bool finds_slowest, Call call)
{
    enum { WARMING, TIMING, ENDING };
    std::atomic<int> phase{WARMING};
    std::atomic<long> total{0};
    std::vector<double> slowest(THREADS);
    auto run = [&](double &result, cudaStream_t stream) {
        OK(cudaSetDevice(0));
        while (phase == WARMING)
            call(stream);
        long calls = 0;
        double longest = 0;
        for (; phase == TIMING; calls++) {
            if (finds_slowest)
                longest = std::max(longest, time_calls(1, [&] { call(stream); }));
            else
                call(stream);
        }
        total += calls;
        result = longest;
        OK(cudaStreamSynchronize(stream));
    };

    static std::vector<cudaStream_t> streams;
    std::vector<std::thread> threads;
    while (streams.size() < THREADS)
        streams.push_back(new_stream());
    for (size_t i = 0; i < THREADS; i++)
        threads.emplace_back(run, std::ref(slowest[i]), streams[i]);
    std::this_thread::sleep_for(std::chrono::duration<double, std::micro>(duration));
    double elapsed = time_calls(1, [&] {
        phase = TIMING;
        std::this_thread::sleep_for(std::chrono::duration<double, std::micro>(duration));
        phase = ENDING;
    });
    for (std::thread &thread : threads)
        thread.join();
    return {elapsed / total, quantile(slowest, 1)};
}

template <typename Allocator> static void time_threads(Allocator &allocator)
{
    auto pair = [&](cudaStream_t stream) {
        allocator.free(allocator.allocate(4 * MIB, stream), 4 * MIB, stream);
    };
    print_figure("8 threads", race(2 * DURATION, false, pair).microseconds_a_call);
    print_figure("8 threads, slowest", race(2 * DURATION, true, pair).slowest);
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
    Race result = race(3 * DURATION, false, [&](cudaStream_t stream) {
        for (int i = 0; i < 4; i++) {
            void *block = allocator.allocate(4 * MIB, stream);
            scramble<<<1, 1024, 0, stream>>>(static_cast<unsigned *>(block), MIB, writes_first);
            allocator.free(block, 4 * MIB, stream);
        }
        OK(cudaStreamSynchronize(stream));
    });
    return result.microseconds_a_call / 4;
}

template <typename Allocator> static void time_warm(cudaStream_t stream)
{
    Allocator allocator;
    time_pairs(allocator, stream);
    time_threads(allocator);
    print_figure("overlapping kernels", time_kernels(allocator, true));
    print_figure("overlapping kernels that read first", time_kernels(allocator, false));
    time_random_sizes(allocator, stream);
}

template <typename Allocator> static int time_all(bool is_cold)
{
    (is_cold ? time_cold_start<Allocator> : time_warm<Allocator>)(new_stream());
    return 0;
}

int main(int argc, char **argv)
{
    std::string name = argc > 1 ? argv[1] : "";
    bool is_cold = argc > 2;
#ifdef WITH_RMM
    return name == "rmm" ? time_all<Rmm>(is_cold) : 2;
#else
    return name == "plain"   ? time_all<Plain>(is_cold)
           : name == "async" ? time_all<Async>(is_cold)
           : name == "cub"   ? time_all<Cub>(is_cold)
                             : 2;
#endif
}
