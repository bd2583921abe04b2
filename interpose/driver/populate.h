/*
 * Getting pages from the kernel ahead of the driver. Pinning spends most of its time having them
 * cleared, one at a time, and that is work which threads can share.
 */
#pragma once

#include <stddef.h>

/* Of Linux 5.14, 5.14 and 6.1. An older kernel refuses them with EINVAL. */
enum { ADVICE_POPULATE_READ = 22, ADVICE_POPULATE_WRITE = 23, ADVICE_COLLAPSE = 25 };

/*
 * New shared memory on a 2 MiB boundary, of huge pages where the kernel has them; or NULL. `size`
 * is a multiple of 2 MiB.
 */
void *populate_new(size_t size);

/* Less than this is not worth sharing out among threads. */
enum { POPULATE_LEAST_SIZE = 16 << 20 };

/* For the program's own memory, whose contents do not change. It leaves alone what is in use. */
void populate_untouched(void *start, size_t size);
