// Prints checksums of cuBLAS, cuFFT, cuSOLVER and graph results. With the argument "starved", each
// piece of work starts when the card has just been full, so that only cached memory can serve it.
#include "tests/gpu/check.cuh"

#include <cublas_v2.h>
#include <cufft.h>
#include <cusolverDn.h>
#include <vector>

constexpr int N = 512;
constexpr size_t BYTES = N * N * sizeof(float);

static float *new_matrix()
{
    std::vector<float> host(N * N);
    for (int i = 0; i < N * N; i++)
        host[i] = i * 7919U % 1009 / 1009.0F + (i % (N + 1) ? 0 : N);
    float *matrix = nullptr;
    OK(cudaMalloc(&matrix, BYTES));
    OK(cudaMemcpy(matrix, host.data(), BYTES, cudaMemcpyHostToDevice));
    return matrix;
}

static void print_checksum(const char *name, const float *matrix)
{
    std::vector<unsigned> host(N * N);
    OK(cudaMemcpy(host.data(), matrix, BYTES, cudaMemcpyDeviceToHost));
    unsigned sum = 0;
    for (unsigned word : host)
        sum = sum * 31 + word;
    printf("%s %u\n", name, sum);
}

static void multiply(float *input, float *output)
{
    cublasHandle_t handle = nullptr;
    float one = 1;
    OK(cublasCreate(&handle));
    OK(cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_T, N, N, N, &one, input, N, input, N, &one,
                   output, N));
    print_checksum("cuBLAS", output);
    OK(cublasDestroy(handle));
}

static void transform(float *input, float *output)
{
    cufftHandle plan = 0;
    OK(cufftPlan2d(&plan, 500, 250, CUFFT_C2C));
    OK(cufftExecC2C(plan, reinterpret_cast<cufftComplex *>(input),
                    reinterpret_cast<cufftComplex *>(output), CUFFT_FORWARD));
    print_checksum("cuFFT", output);
    OK(cufftDestroy(plan));
}

static void factorise(float *input, float *output)
{
    cusolverDnHandle_t handle = nullptr;
    int length = 0;
    float *workspace = nullptr;
    int *pivots = reinterpret_cast<int *>(input);
    OK(cusolverDnCreate(&handle));
    OK(cusolverDnSgetrf_bufferSize(handle, N, N, output, N, &length));
    OK(cudaMalloc(&workspace, length * sizeof(float)));
    OK(cusolverDnSgetrf(handle, N, N, output, N, workspace, pivots, pivots + N));
    print_checksum("cuSOLVER", output);
    OK(cudaFree(workspace));
    OK(cusolverDnDestroy(handle));
}

static void copy_through_graph_memory(float *input, float *output)
{
    cudaStream_t stream = cudaStreamPerThread;
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t executable = nullptr;
    void *scratch = nullptr;
    OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    OK(cudaMallocAsync(&scratch, 256 << 20, stream));
    OK(cudaMemcpyAsync(scratch, input + N, BYTES / 2, cudaMemcpyDefault, stream));
    OK(cudaMemcpyAsync(output, scratch, BYTES / 2, cudaMemcpyDefault, stream));
    OK(cudaFreeAsync(scratch, stream));
    OK(cudaStreamEndCapture(stream, &graph));
    OK(cudaGraphInstantiate(&executable, graph, 0));
    OK(cudaGraphLaunch(executable, stream));
    print_checksum("graph", output);
    OK(cudaGraphExecDestroy(executable));
    OK(cudaGraphDestroy(graph));
}

// Returns the blocks that fill the card, but for 2 GiB that have just been freed.
static std::vector<void *> fill_the_card()
{
    void *freed = nullptr;
    OK(cudaMalloc(&freed, size_t{2} << 30));
    std::vector<void *> ballast;
    for (size_t size = size_t{64} << 30; size >= 1 << 20;) {
        void *block = nullptr;
        if (cudaMalloc(&block, size) == cudaSuccess)
            ballast.push_back(block);
        else
            size /= 2;
    }
    cudaGetLastError();
    OK(cudaFree(freed));
    return ballast;
}

int main(int argc, char **)
{
    for (auto work : {multiply, transform, factorise, copy_through_graph_memory}) {
        for (int round = 0; round < 3; round++) {
            float *input = new_matrix();
            float *output = new_matrix();
            std::vector<void *> ballast = argc > 1 ? fill_the_card() : std::vector<void *>{};
            work(input, output);
            ballast.insert(ballast.end(), {input, output});
            for (void *block : ballast)
                OK(cudaFree(block));
        }
    }
}
