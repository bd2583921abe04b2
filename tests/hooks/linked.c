/* Linked with -lcuda. Allocates and frees the same sizes ten times, first from a constructor. */
#include "tests/support/check.h"
#include "tests/support/functions.h"

static void allocate_and_free(void)
{
    for (int i = 0; i < 5; i++) {
        CUdeviceptr block = 0;
        void *pinned = NULL;
        OK(cuMemAlloc(&block, 1000));
        OK(cuMemAllocHost(&pinned, 1000));
        OK(cuMemFreeHost(pinned));
        OK(cuMemFree(block));
    }
}

__attribute__((constructor)) static void start(void)
{
    CUcontext context = NULL;
    OK(cuInit(0));
    OK(cuDevicePrimaryCtxRetain(&context, 0));
    OK(cuCtxSetCurrent(context));
    allocate_and_free();
}

int main(void)
{
    allocate_and_free();
    return 0;
}
