/*
 * Makes one allocation whose size or place gpupool has to work out, and never frees it.
 *
 *   sizes array WIDTH HEIGHT DEPTH FORMAT CHANNELS FLAGS [LEVELS]
 *   sizes virtual LOCATION_TYPE LOCATION_ID
 */
#include "tests/support/gpu.h"

#include <stdlib.h>
#include <string.h>

int main(int argc, char **argv)
{
    unsigned n[7] = {0};
    CHECK(argc >= 4 && argc <= 9 && gpu_load());
    for (int i = 2; i < argc; i++)
        n[i - 2] = (unsigned)strtoul(argv[i], NULL, 0);
    gpu_use(0);

    CUDA_ARRAY3D_DESCRIPTOR descriptor = {.Width = n[0],
                                          .Height = n[1],
                                          .Depth = n[2],
                                          .Format = n[3],
                                          .NumChannels = n[4],
                                          .Flags = n[5]};
    CUmemAllocationProp properties = {
        .type = CU_MEM_ALLOCATION_TYPE_PINNED, .location.type = n[0], .location.id = (int)n[1]};
    if (strcmp(argv[1], "virtual") == 0)
        OK(cu.MemCreate(&(CUmemGenericAllocationHandle){0}, 2 * MIB, &properties, 0));
    else if (argc == 9)
        OK(cu.MipmappedArrayCreate(&(CUmipmappedArray){0}, &descriptor, n[6]));
    else
        OK(cu.Array3DCreate(&(CUarray){0}, &descriptor));
    return 0;
}
