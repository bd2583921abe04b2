/* The rows in which the summary lists a profile's lines. */
#pragma once

#include "report/analysis/resolved_profile.h"

/* Prints one line of text. */
typedef options_printer summary_printer;

enum { MAIN_ROWS = 5, OTHER_ROWS = 3 };

/* The heaviest lines, as they were last weighed. */
struct line_list {
    summary_printer *print;
    struct text (*text)(uint64_t);
    size_t most_rows;
    uint64_t total;
    int label_width; /* which line_list_print() works out */
};

void line_list_print(struct line_list list, const struct lines *lines);
