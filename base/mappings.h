/* What the kernel says of the process's address space. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum backing {
    BACKING_OTHER,   /* a file, a device or memory that cannot be written; or there is no telling */
    BACKING_PRIVATE, /* anonymous memory, as malloc's is */
    BACKING_SHARED,  /* shared anonymous memory, a memfd, a System V segment or /dev/shm */
};

struct backed_range {
    enum backing backing;
    uint64_t offset; /* of the range's start in shared memory, if it has only one mapping */
    size_t mapping_count;
};

/*
 * What lies behind all of a range. Before Linux 6.11 that takes a line of text for each mapping
 * below the range, and there is no telling after `most_lines`.
 */
struct backed_range mappings_behind(const void *start, size_t size, size_t most_lines);

/* The absolute path of the file that is mapped at an address, for the caller to free; or NULL. */
char *mappings_file_at(uintptr_t address);
