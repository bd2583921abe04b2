// A CUDA runtime program, built for each way of linking. Prints a checksum of its results.
#include "tests/gpu/check.cuh"

__global__ void scramble(unsigned *words, int count, unsigned round)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count)
        words[i] = words[i] * 2654435761U + round + i;
}

static unsigned run_round(int round)
{
    int count = 1000 + 37000 * (round % 7);
    size_t size = count * sizeof(unsigned);
    unsigned *device = nullptr;
    unsigned *host = nullptr;
    OK(cudaMalloc(&device, size));
    OK(round % 2 ? cudaMallocHost(&host, size) : cudaHostAlloc(&host, size, cudaHostAllocPortable));
    for (int i = 0; i < count; i++)
        host[i] = i;
    OK(cudaMemcpyAsync(device, host, size, cudaMemcpyHostToDevice));
    scramble<<<count / 256 + 1, 256>>>(device, count, round);
    OK(cudaMemcpyAsync(host, device, size, cudaMemcpyDeviceToHost));
    OK(cudaFree(device)); // the only wait before the results are read

    unsigned sum = 0;
    for (int i = 0; i < count; i++)
        sum = sum * 31 + host[i];
    OK(cudaFreeHost(host));
    return sum;
}

static void check_a_capture_survives_a_free()
{
    void *block = nullptr;
    cudaGraph_t graph = nullptr;
    OK(cudaMalloc(&block, 1000));
    OK(cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeRelaxed));
    OK(cudaFree(block));
    OK(cudaStreamEndCapture(cudaStreamPerThread, &graph));
    OK(cudaGraphDestroy(graph));
}

static void check_the_other_doors()
{
    void *block = nullptr;
    size_t pitch = 0;
    cudaPointerAttributes attributes;
    OK(cudaMallocPitch(&block, &pitch, 1000, 100));
    OK(cudaMemset2D(block, pitch, 0, 1000, 100));
    OK(cudaFree(block));
    OK(cudaPointerGetAttributes(&attributes, block));
    printf("pitch %zu, freed pointer's type %d\n", pitch, attributes.type);
    printf("double free %d\n", cudaFree(block));
    cudaGetLastError();
    OK(cudaMalloc(&block, 1000));
    OK(cudaFreeAsync(block, nullptr));
    OK(cudaMalloc(&block, 0));
    printf("size 0 gives %p\n", block);
}

// Frees from a static destructor, before or after the runtime has unloaded.
static struct Global {
    void *block = nullptr;
    ~Global()
    {
        cudaFree(block);
    }
} global;

int main()
{
    for (int pass = 0; pass < 2; pass++) {
        unsigned sum = 0;
        for (int round = 0; round < 100; round++)
            sum ^= run_round(round);
        printf("checksum %u\n", sum);
        check_a_capture_survives_a_free();
        check_the_other_doors();
        OK(cudaDeviceReset());
    }
    OK(cudaMalloc(&global.block, 1000));
}
