/* Tells one build of a library from another that has had the same path. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* A file's first bytes have the size of each segment, and the first symbols of a small library. */
enum { BUILD_SIZE_LIMIT = 1024 };

/* Bytes of the file's first page: its build ID, or else its headers. A zeroed one matches all. */
struct build {
    const void *bytes;
    uint16_t offset, size;
};

/* The build of the library whose file is mapped from `start` on. Never freed. */
struct build build_at(uintptr_t start);

bool build_equals(const struct build *build, const struct build *other);
bool build_is_at(const struct build *build, uintptr_t start);
bool build_is_in_file(const struct build *build, const char *path);
