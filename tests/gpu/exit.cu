// Exits while threads allocate, with blocks still to be freed by atexit and a static destructor.
#include "tests/gpu/check.cuh"

#include <thread>
#include <unistd.h>

static void *for_atexit;

static struct Global {
    void *block = nullptr;
    ~Global()
    {
        cudaFreeHost(block);
    }
} global;

static void churn()
{
    for (void *block = nullptr; cudaMalloc(&block, 3 << 20) == cudaSuccess;)
        cudaFree(block);
}

int main()
{
    OK(cudaMallocHost(&global.block, 1000));
    OK(cudaMalloc(&for_atexit, 1000));
    atexit([] { cudaFree(for_atexit); });
    for (int i = 0; i < 2; i++)
        std::thread(churn).detach();
    usleep(3000);
}
