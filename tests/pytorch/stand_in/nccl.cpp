/* libnccl.so: a library that takes its memory from the driver, where PyTorch cannot see it. */
#include <cuda.h>

extern "C" CUresult new_communicator(size_t size)
{
    CUdeviceptr buffer = 0;
    return cuMemAlloc(&buffer, size);
}
