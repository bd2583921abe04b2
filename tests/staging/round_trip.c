#include "tests/staging/host.h"

#include <stdlib.h>
#include <string.h>

bool round_trip(size_t size)
{
    static _Atomic uint64_t trips;
    uint64_t first = ++trips << 32;
    uint64_t *words = malloc(size);
    uint64_t *back = calloc(size, 1);
    CHECK(words && back);
    for (size_t i = 0; i < size / sizeof *words; i++)
        words[i] = first + i;
    CUdeviceptr block = allocate(ON_DEVICE, size);
    CUstream stream = gpu_stream();
    size_t uploaded = seen.uploaded;
    OK(cu.MemcpyHtoDAsync(block, words, size, stream));
    bool was_staged = seen.uploaded > uploaded;
    OK(cu.MemcpyDtoHAsync(back, block, size, stream));
    OK(memcmp(words, back, size));
    OK(cu.MemFree(block));
    free(words);
    free(back);
    return was_staged;
}
