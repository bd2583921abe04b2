/* A user of gpupool.h that makes no CUDA call. It must compile as C99 and as C++. */
#include "include/gpupool.h"

#include <stdio.h>

int main(void)
{
    struct gpupool_stats stats;
    memset(&stats, 0xff, sizeof stats);
    int got = gpupool_get_kind_stats(GPUPOOL_KIND_ARRAY, 0, &stats) & gpupool_get_stats(0, &stats);
    printf("%d %d %d %d %d\n", got, gpupool_trim(), gpupool_report(), (int)stats.peak_held_bytes,
           dlerror() != NULL);
    return 0;
}
