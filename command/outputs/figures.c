#include "command/outputs/figures.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { COARSE_DIGITS = 3, DIGITS_OF_A_DATE = 10, OUTLIER_FACTOR = 1000000 };

bool is_decimal(const struct word *word)
{
    const char *point = memchr(word->start, '.', word->length);
    return word->class == NUMBER && point && point - word->start != DIGITS_OF_A_DATE;
}

static int significant_digits(const struct word *word)
{
    int digits = 0;
    for (size_t i = 0; i < word->length && tolower((unsigned char)word->start[i]) != 'e'; i++)
        digits += word->start[i] >= (digits ? '0' : '1') && word->start[i] <= '9';
    return digits;
}

bool is_coarse(const struct word *word)
{
    char *end = NULL;
    return word->class == NUMBER && strtod(word->start, &end) >= 0 &&
           end == word->start + word->length && !memchr(word->start, 'x', word->length) &&
           significant_digits(word) <= COARSE_DIGITS;
}

/* The word's absolute value, or 0 if strtod() does not take it whole. */
static double magnitude(const struct word *word)
{
    char *end = NULL;
    double value = strtod(word->start, &end);
    return end == word->start + word->length ? fabs(value) : 0;
}

void figures_add(struct figures *figures, const struct word *word)
{
    if (is_decimal(word))
        figures->largest = fmax(figures->largest, magnitude(word));
    figures->has_word |= word->class == WORD;
    figures->is_precise |= !is_decimal(word) || significant_digits(word) > COARSE_DIGITS;
}

bool figures_rule_out(const struct figures *figures, const struct word *word)
{
    if (word->class == WORD)
        return !figures->has_word && !isfinite(magnitude(word));
    return is_decimal(word) && figures->largest > 0 &&
           magnitude(word) > OUTLIER_FACTOR * figures->largest;
}
