/* Figures for people, as in printf("%s", text_size(n).chars). They ignore the host's locale. */
#pragma once

#include "pool/kind.h"

struct text {
    char chars[64];
};

struct text text_size(size_t bytes);
struct text text_duration(uint64_t nanoseconds);
struct text text_percent(uint64_t part, uint64_t whole);

/* "1 block", "2 blocks". */
struct text text_count(uint64_t count, const char *noun);

/* "3 MiB in 2 blocks". */
struct text text_blocks(size_t bytes, size_t blocks);

/* "device 0", "pinned". */
struct text text_memory(struct memory memory);
