/* Figures for people, as in printf("%s", text_size(n).chars). They ignore the host's locale. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct text {
    char chars[48];
};

struct text text_size(size_t bytes);
struct text text_duration(uint64_t nanoseconds);
struct text text_percent(uint64_t part, uint64_t whole);

/* "1 block", "2 blocks". */
struct text text_count(uint64_t count, const char *noun);
