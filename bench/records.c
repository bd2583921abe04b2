/* Prints the most host memory that a pool takes for a live block, from 1,000 to a million. */
#include "pool/pool.h"

#include <malloc.h>
#include <stdio.h>

static size_t heap_in_use(void)
{
    struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
}

/* A whole block is the dearer kind: it has a segment to itself. */
int main(void)
{
    static struct index index;
    static struct budget budget;
    static struct pool pool = {.index = &index, .budget = &budget};
    size_t before = heap_in_use();
    double most = 0;
    for (size_t count = 1; count <= 1000000; count++) {
        if (!pool_add_live(&pool, count * SIZE_UNIT, SIZE_UNIT, 1, false))
            return 1;
        /* The index has just doubled. */
        if (count > 1000 && ((count - 1) & (count - 2)) == 0) {
            double each = (double)(heap_in_use() - before) / (double)count;
            most = each > most ? each : most;
        }
    }
    printf("bytes of records a block\t%.1f\n", most);
    return 0;
}
