/* The lines and fields of a CSV file, however it was saved. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#define CSV_SEPARATORS ",;\t|"
enum { CSV_FIELD_LIMIT = 64, CSV_LINE_LIMIT = 4096 };

/* The caller sets `file`, `name` and `was_read_before`, and zeroes the rest. */
struct csv {
    FILE *file;
    const char *name;
    bool was_read_before; /* so its warnings have been given */

    uint64_t line_number;
    bool failed;
    bool is_unfinished;    /* the current line is the last, and has no line end */
    bool may_be_truncated; /* a complaint of such a line is only a warning; set it for each line */
    bool after_return;
    char line[CSV_LINE_LIMIT + 1];
};

/* The next line that is not blank. NULL at the end, or after a complaint. */
char *csv_read_line(struct csv *csv);

/* A comment, from its #; or NULL for any other line. */
const char *csv_comment(const char *line);

/* Cuts a line up, and returns how many fields it has. It keeps the first CSV_FIELD_LIMIT. */
size_t csv_split(char *line, char separator, const char **fields);

/* A warning or a complaint names the current line on stderr. A complaint also ends the input. */
void csv_warn(const struct csv *csv, const char *text);
bool csv_complain(struct csv *csv, const char *format, ...) __attribute__((format(printf, 2, 3)));
