/* The rows that top shows, which are the same on the screen and in plain text. */
#pragma once

#include "report/io/text.h"

enum style { PLAIN, STRONG, FAINT };

struct row {
    uint64_t key;
    uint64_t expands; /* the key of the row that Enter expands or collapses here, or 0 */
    enum style style;
    unsigned depth;
    struct text held; /* empty for no figure */
    double rate;
    bool keeps_rising;
    struct sentence text;
};

/* A zeroed one is empty. */
struct table {
    size_t count, capacity;
    struct row *rows;
};

/* Returns the row's text, to which the caller may add until it adds another row. */
struct sentence *table_add(struct table *table, const struct row *row);
void table_clear(struct table *table);

struct sentence table_heading(void);

/* The row's columns, in UTF-8 that cannot start a new line or steer a terminal. */
struct sentence table_row_text(const struct row *row);
