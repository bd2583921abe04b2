/* What the words of one column have been like without the pool. */
#pragma once

#include "command/outputs/words.h"

/* A summary of a column's words, which starts zeroed. */
struct figures {
    double largest;  /* of the decimals' magnitudes */
    bool has_word;   /* that is no number */
    bool is_precise; /* a word is not a decimal of a few digits */
};

void figures_add(struct figures *figures, const struct word *word);

/* Whether noise cannot explain the word: it is NaN, infinite, or a million times too large. */
bool figures_rule_out(const struct figures *figures, const struct word *word);

/* Whether the word is a number with so few digits that, as a timing, it could be steady. */
bool is_coarse(const struct word *word);

/* A number with a decimal point, other than the seconds since 1970. */
bool is_decimal(const struct word *word);
