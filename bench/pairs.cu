// pairs device|pinned: prints the median microseconds to allocate and free 4 MiB on an idle GPU.
#include "bench/median.cuh"
#include "tests/gpu/check.cuh"

#include <cstring>

int main(int argc, char **argv)
{
    bool pinned = argc > 1 && strcmp(argv[1], "pinned") == 0;
    print_median_microseconds(21, pinned ? 10 : 100, [=] {
        void *block = nullptr;
        OK(pinned ? cudaMallocHost(&block, 4 << 20) : cudaMalloc(&block, 4 << 20));
        OK(pinned ? cudaFreeHost(block) : cudaFree(block));
    });
}
