/* What the kernel says of the process's address space. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Whether all of a range is private memory with no file behind it. False if there is no telling. */
bool mappings_are_anonymous(const void *start, size_t size);

/* The absolute path of the file that is mapped at an address, for the caller to free; or NULL. */
char *mappings_file_at(uintptr_t address);
