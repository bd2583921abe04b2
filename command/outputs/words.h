/* Reading text a line at a time, cut into words. Blanks only part words, since padding varies. */
#pragma once

#include "base/hash.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

enum word_class {
    WORD,
    TIMING, /* a number with its unit of time or of rate, a clock, a date or an address */
    NUMBER, /* any other word with a digit */
    SIGN,   /* one character of punctuation */
};

struct word {
    const char *start;
    size_t length;
    uint64_t hash;
    enum word_class class;
    bool is_masked; /* for masks.h to set */
};

struct line {
    FILE *file;
    uint64_t number;
    bool has_ended;
    uint64_t form; /* for masks.h to set */
    char *text;
    struct word *words;
    size_t count, text_capacity, word_capacity;
};

#define FOR_EACH_WORD(line, name) \
    for (struct word * (name) = (line)->words; (name) < (line)->words + (line)->count; (name)++)

/* Starts before the file's first line. */
struct line line_open(FILE *file);

/* Reads a line, or is false at the end. Skips gpupool's own lines, which 2>&1 mixes in. */
bool line_next(struct line *line);
void line_close(struct line *line);
