// Sizes that never come back, which a cache can only make worse: the time of a step, and the peak.
#include "bench/timing.cuh"
#include "tests/gpu/check.cuh"

#include <cmath>
#include <dlfcn.h>
#include <fstream>
#include <functional>
#include <map>
#include <random>
#include <unistd.h>

static constexpr size_t MIB = 1 << 20;
static constexpr int SAMPLES = 20;

struct Pattern {
    bool is_pinned;
    size_t live_blocks;
    int steps;
    std::function<size_t(int)> size_at;
};

// The C library's own dlsym gets round the hook, which would count the cache as free.
static double device_bytes()
{
    using Lookup = void *(void *, const char *);
    auto lookup = reinterpret_cast<Lookup *>(dlsym(dlopen("libdl.so.2", RTLD_NOW), "dlsym"));
    auto query = reinterpret_cast<int (*)(size_t *, size_t *)>(
        lookup(dlopen("libcuda.so.1", RTLD_NOW), "cuMemGetInfo_v2"));
    size_t vacant = 0, total = 0;
    OK(query(&vacant, &total));
    return static_cast<double>(total - vacant);
}

static double resident_bytes()
{
    double mapped = 0, resident = 0;
    std::ifstream("/proc/self/statm") >> mapped >> resident;
    return resident * getpagesize();
}

static void run(const std::string &name, const Pattern &pattern)
{
    auto measure = pattern.is_pinned ? resident_bytes : device_bytes;
    std::vector<void *> blocks(pattern.live_blocks);
    std::minstd_rand random;
    double base = measure(), peak = 0, time = 0;
    int step = 0;
    for (int sample = 0; sample < SAMPLES; sample++) {
        time += time_calls(pattern.steps / SAMPLES, [&] {
            void *block = nullptr;
            size_t size = pattern.size_at(step++);
            OK(pattern.is_pinned ? cudaMallocHost(&block, size) : cudaMalloc(&block, size));
            std::swap(block, blocks[random() % blocks.size()]);
            OK(pattern.is_pinned ? cudaFreeHost(block) : cudaFree(block));
        });
        peak = std::max(peak, measure() - base);
    }
    print_figure(name, time / SAMPLES);
    print_figure(name + ", peak MiB", peak / MIB);
}

int main(int argc, char **argv)
{
    auto by_pages = [](int step) { return (step + 1) * 2 * MIB; };
    const std::map<std::string, Pattern> patterns = {
        {"growing", {false, 1, 500, by_pages}},
        {"growing-small", {false, 1, 40000, [](int step) { return (step % 2048 + 1) * 512; }}},
        {"growing-pinned", {true, 1, 40, by_pages}},
        {"drifting", {false, 4096, 100000, [](int step) { return 512 * pow(2000, step / 1e5); }}},
    };
    auto pattern = patterns.find(argc > 1 ? argv[1] : "");
    if (pattern == patterns.end())
        return 2;
    void *small_block = nullptr;
    OK(cudaMalloc(&small_block, 512));
    run(pattern->first, pattern->second);
    OK(cudaFree(small_block));
}
