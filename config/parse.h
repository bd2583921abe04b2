/* Values as people type them. Each parser returns NULL, or what is wrong with the text. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A number of bytes, or a share of a memory whose size is not known yet. */
struct amount {
    size_t bytes;
    double percent;
    bool is_auto; /* the user has left the choice to gpupool */
};

enum { BLOCK_LIST_MAX = 32 };

struct block_list {
    size_t length;
    struct block_count {
        struct amount size;
        size_t count;
    } entries[BLOCK_LIST_MAX];
};

size_t amount_of(struct amount amount, size_t whole);

static inline bool amount_is_set(struct amount amount)
{
    return amount.bytes > 0 || amount.percent > 0;
}

const char *parse_bool(const char *text, bool *value);
const char *parse_amount(const char *text, struct amount *value);
const char *parse_duration(const char *text, uint64_t *nanoseconds);
const char *parse_block_list(const char *text, struct block_list *value);
const char *parse_signal(const char *text, int *number);

/* Whether `text` is a whole number up to `most`. "off" is 0. */
bool parse_whole(const char *text, unsigned most, unsigned *value);

/* The position of `text` among words separated by '|', ignoring case and blanks; or -1. */
int parse_word(const char *text, const char *words);
