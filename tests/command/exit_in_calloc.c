/* A preload that exits from a large calloc(), as a signal handler that interrupted it might. */
#include <stdlib.h>

void *__libc_calloc(size_t count, size_t size);

void *calloc(size_t count, size_t size)
{
    if (count == 1 && size > 400000)
        exit(0);
    return __libc_calloc(count, size);
}
