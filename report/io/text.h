/* Figures for people, as in printf("%s", text_size(n).chars). They ignore the host's locale. */
#pragma once

#include "pool/kind.h"

struct text {
    char chars[64];
};

/* For what a struct text is too short. */
struct sentence {
    char chars[512];
};

struct text text_number(uint64_t number);
struct text text_size(size_t bytes);
struct text text_duration(uint64_t nanoseconds);

/* "45 s", "12 min", "3.2 h", "9 days". */
struct text text_long_duration(double seconds);

/* "12.5 MiB/s", "3 MiB/min", "512 KiB/h". */
struct text text_rate(double bytes_a_second);

struct text text_percent(uint64_t part, uint64_t whole);

/* "1 block", "2 blocks". */
struct text text_count(uint64_t count, const char *noun);

/* "3 MiB in 2 blocks". */
struct text text_blocks(size_t bytes, size_t blocks);

/* "device 0", "pinned". */
struct text text_memory(struct memory memory);

/* Adds as much of the text as fits. */
void sentence_append(struct sentence *sentence, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
