// exit at-once|after-a-free: exits while threads allocate, and a static destructor frees a block.
#include "tests/gpu/check.cuh"

#include <cstring>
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

// The loop ignores errors, as many programs do, and so keeps entering the runtime as that ends.
static void churn()
{
    for (void *block = nullptr;;)
        if (cudaMalloc(&block, 3 << 20) == cudaSuccess)
            cudaFree(block);
}

int main(int argc, char **argv)
{
    alarm(60);
    OK(cudaMallocHost(&global.block, 1000));
    OK(cudaMalloc(&for_atexit, 1000));
    // The driver's free delays the runtime's end, which hides the earliest crashes.
    if (argc > 1 && strcmp(argv[1], "after-a-free") == 0)
        atexit([] { cudaFree(for_atexit); });
    for (int i = 0; i < 12; i++)
        std::thread(churn).detach();
    usleep(30000);
    alarm(10); // some exits hang on the stock driver, and each of those holds up the suite
}
