// kinds JOB...: stream-ordered memory, pinned memory, arrays and managed memory.
#include "bench/timing.cuh"
#include "tests/gpu/check.cuh"

#include <map>
#include <sys/mman.h>

static constexpr size_t MIB = 1 << 20;
static constexpr double DURATION = 40000;

__global__ static void number(unsigned *words, size_t count)
{
    size_t i = blockIdx.x * size_t{blockDim.x} + threadIdx.x;
    if (i < count)
        words[i] = i;
}

static void time_stream_ordered()
{
    cudaStream_t stream = nullptr;
    OK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    print_figure("stream-ordered step", median_microseconds(DURATION, [&] {
                     unsigned *block = nullptr;
                     OK(cudaMallocAsync(&block, 4 * MIB, stream));
                     number<<<1, 256, 0, stream>>>(block, 256);
                     OK(cudaFreeAsync(block, stream) || cudaStreamSynchronize(stream));
                 }));
}

static void time_pinning()
{
    const size_t size = 2048 * MIB;
    void *block = nullptr;
    print_figure("first pinned 2 GiB", time_calls(1, [&] { OK(cudaMallocHost(&block, size)); }));
    print_figure("4 MiB pinned pair", median_microseconds(DURATION, [&] {
                     OK(cudaMallocHost(&block, 4 * MIB) || cudaFreeHost(block));
                 }));
    block = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    print_figure("registering 2 GiB", time_calls(1, [&] { OK(cudaHostRegister(block, size, 0)); }));
}

static void time_arrays()
{
    cudaChannelFormatDesc floats = cudaCreateChannelDesc<float>();
    cudaArray_t array = nullptr;
    print_figure("2D array pair", median_microseconds(DURATION, [&] {
                     OK(cudaMallocArray(&array, &floats, 1024, 1024) || cudaFreeArray(array));
                 }));
    print_figure(
        "3D array pair", median_microseconds(DURATION, [&] {
            OK(cudaMalloc3DArray(&array, &floats, {256, 256, 256}) || cudaFreeArray(array));
        }));
}

// `touchers` says who writes all of the block, in turn: C for the CPU, and G for the GPU.
static void use_managed(size_t size, const std::string &touchers)
{
    unsigned *words = nullptr;
    size_t count = size / sizeof *words;
    OK(cudaMallocManaged(&words, size));
    for (char toucher : touchers) {
        if (toucher == 'C') {
            std::fill_n(words, count, 1);
        } else {
            number<<<count / 256, 256>>>(words, count);
            OK(cudaDeviceSynchronize());
        }
    }
    OK(cudaFree(words));
}

static void time_managed_temporary()
{
    print_figure("managed temporary",
                 median_microseconds(DURATION, [] { use_managed(4 * MIB, "G"); }));
}

static void time_managed()
{
    const std::pair<std::string, size_t> sizes[] = {
        {"256 KiB", MIB / 4}, {"1 MiB", MIB}, {"4 MiB", 4 * MIB}, {"64 MiB", 64 * MIB}};
    for (auto [name, size] : sizes)
        for (std::string touchers : {"G", "C", "CG", "GC", "CGC"})
            print_figure("managed " + name + ", " + touchers,
                         median_microseconds(DURATION / 2,
                                             [&, size = size] { use_managed(size, touchers); }));
}

int main(int argc, char **argv)
{
    const std::map<std::string, void (*)()> jobs = {{"ordered", time_stream_ordered},
                                                    {"pinning", time_pinning},
                                                    {"arrays", time_arrays},
                                                    {"temporary", time_managed_temporary},
                                                    {"managed", time_managed}};
    if (argc < 2 ||
        !std::all_of(argv + 1, argv + argc, [&](char *name) { return jobs.count(name); }))
        return 2;
    OK(cudaSetDevice(0));
    for (int i = 1; i < argc; i++)
        jobs.at(argv[i])();
}
