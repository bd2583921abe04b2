/* What the kernel says of the process's address space. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Whether all of a range is private memory with no file behind it. False if there is no telling. */
bool mappings_are_anonymous(const void *start, size_t size);
