/* The host's memory, as far as the process's cgroups let it have that. `root` is "" outside tests.
 */
#pragma once

#include <stddef.h>

size_t host_memory_size(const char *root);

/* What could be allocated now without swapping, page cache included. SIZE_MAX if it is unknown. */
size_t host_memory_available(const char *root);
