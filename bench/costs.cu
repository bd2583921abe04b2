// costs JOB: the figures that compare gpupool only with the stock driver, or with itself.
#include "bench/timing.cuh"
#include "tests/gpu/check.cuh"

#include <cuda.h>
#include <map>
#include <random>

static constexpr size_t MIB = 1 << 20;
static constexpr double DURATION = 50000;

static void device_pair()
{
    void *block = nullptr;
    OK(cudaMalloc(&block, 4 * MIB));
    OK(cudaFree(block));
}

// Gives GPUPOOL_STACKS a stack that is deeper than it asks for.
template <int DEPTH> __attribute__((noinline)) static void time_deep_pair()
{
    if constexpr (DEPTH > 0)
        time_deep_pair<DEPTH - 1>();
    else
        print_figure("deep 4 MiB pair", median_microseconds(DURATION, device_pair));
    asm volatile(""); // Keeps the call from becoming a jump.
}

template <typename Function> static Function *driver_function(const char *name)
{
    void *function = nullptr;
    OK(cudaGetDriverEntryPointByVersion(name, &function, 12050, cudaEnableDefault));
    return reinterpret_cast<Function *>(function);
}

// Times a pair below the runtime, less the wait. Pair and wait take turns, so that drift cancels.
static void time_own_share()
{
    auto allocate = driver_function<CUresult(CUdeviceptr *, size_t)>("cuMemAlloc");
    auto free = driver_function<CUresult(CUdeviceptr)>("cuMemFree");
    auto get_current = driver_function<CUresult(CUcontext *)>("cuCtxGetCurrent");
    auto record = driver_function<CUresult(CUcontext, CUevent)>("cuCtxRecordEvent");
    auto synchronise = driver_function<CUresult(CUevent)>("cuEventSynchronize");
    auto get_id = driver_function<CUresult(CUcontext, unsigned long long *)>("cuCtxGetId");
    std::vector<double> waits, shares;
    CUdeviceptr block = 0;
    CUcontext context = nullptr;
    CUevent event = nullptr;
    OK(cudaEventCreateWithFlags(&event, cudaEventDisableTiming) || get_current(&context));
    auto wait = [&] { return record(context, event) || synchronise(event); };
    for (int i = 0; i < 500; i++) {
        waits.push_back(time_calls(200, [&] { OK(wait()); }));
        double pair = time_calls(200, [&] { OK(allocate(&block, 4 * MIB) || free(block)); });
        shares.push_back(pair - waits.back());
    }
    print_figure("idle wait", quantile(waits, 0.5));
    unsigned long long id = 0;
    print_figure("cuCtxGetId", median_microseconds(DURATION, [&] { OK(get_id(nullptr, &id)); }));
    print_figure("own share of a pair", quantile(shares, 0.5));
}

static void time_pinned()
{
    void *block = nullptr;
    print_figure("first pinned GiB",
                 time_calls(1, [&] { OK(cudaMallocHost(&block, 1024 * MIB)); }));
}

static void time_streams()
{
    cudaStream_t stream = nullptr;
    print_figure("stream pair", median_microseconds(DURATION, [&] {
                     OK(cudaStreamCreate(&stream) || cudaStreamDestroy(stream));
                 }));
}

// Freeing a random block touches records that are in no CPU cache; a new block's are.
static void time_live_blocks()
{
    std::vector<void *> blocks;
    for (auto [name, count] :
         {std::pair<std::string, size_t>{"1,000", 1000}, {"1,000,000", 1000000}}) {
        while (blocks.size() < count)
            OK(cudaMalloc(&blocks.emplace_back(), 512));
        std::shuffle(blocks.begin(), blocks.end(), std::minstd_rand());
        size_t next = 0;
        print_figure("pair beside " + name, median_microseconds(DURATION, device_pair));
        print_figure("replacing one of " + name, median_microseconds(DURATION, [&] {
                         void *&block = blocks[next++ % blocks.size()];
                         OK(cudaFree(block) || cudaMalloc(&block, 512));
                     }));
    }
}

// The job is timed from outside, start and exit included.
static void allocate_once()
{
    void *block = nullptr;
    OK(cudaMalloc(&block, 256 * MIB));
    OK(cudaMemset(block, 1, 256 * MIB));
    OK(cudaFree(block));
}

int main(int argc, char **argv)
{
    const std::map<std::string, void (*)()> jobs = {
        {"deep", time_deep_pair<32>}, {"share", time_own_share},  {"pinned", time_pinned},
        {"streams", time_streams},    {"live", time_live_blocks}, {"once", allocate_once},
    };
    auto job = jobs.find(argc > 1 ? argv[1] : "");
    if (job == jobs.end())
        return 2;
    OK(cudaSetDevice(0));
    job->second();
}
