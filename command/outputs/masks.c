#include "command/outputs/masks.h"

#include "command/outputs/timings.h"

#include <string.h>
#include <sys/param.h>

/* The slots of a longer line are a list of like figures, and the rest of them share a column. */
enum { COLUMN_LIMIT = 16 };

/* A figure with more whole digits than a measurement has is the seconds since 1970. */
enum { COARSE_DIGITS = 3, MEASUREMENT_DIGITS = 9 };

static void mask_timings(const struct masks *masks, struct line *line)
{
    if (masks->leniency < FORGIVES_TIMINGS)
        return;
    timings_mark(line);
    for (struct word *word = line->words; word < line->words + line->count; word++)
        word->is_masked = word->is_timing;
}

static uint64_t digest(const struct line *line)
{
    uint64_t hash = 1;
    for (const struct word *word = line->words; word < line->words + line->count; word++)
        hash = hash_append(hash, word->is_masked ? 0 : word->hash);
    return hash;
}

static bool is_slot(const struct masks *masks, const struct word *word)
{
    if (word->class != WORD || word->is_masked)
        return word->class != SIGN;
    const struct entry *known = census_find(&masks->vocabulary, word->hash);
    return !known || known->was_absent;
}

static uint64_t form_of(const struct masks *masks, const struct line *line)
{
    uint64_t hash = 1;
    for (const struct word *word = line->words; word < line->words + line->count; word++)
        hash = hash_append(hash, is_slot(masks, word) ? 0 : word->hash);
    return hash;
}

static uint64_t column_of(uint64_t form, size_t slot)
{
    return hash_append(form, MIN(slot, COLUMN_LIMIT));
}

/* The digits before a decimal point, or -1 for any other word. */
static int whole_digits(const struct word *word)
{
    const char *point = memchr(word->start, '.', word->length);
    return word->class == NUMBER && point ? (int)(point - word->start) : -1;
}

static bool is_coarse(const struct word *word)
{
    int significant = 0;
    for (size_t i = 0; i < word->length && (word->start[i] | ' ') != 'e'; i++)
        significant += word->start[i] >= (significant ? '0' : '1') && word->start[i] <= '9';
    return whole_digits(word) >= 0 && significant <= COARSE_DIGITS;
}

static void count_line(struct masks *masks, const struct line *line)
{
    census_add(&masks->whole_lines, digest(line), 1);
    for (const struct word *word = line->words; word < line->words + line->count; word++)
        if (word->class == WORD)
            census_add(&masks->vocabulary, word->hash, 1);
}

/* The sum of a column's hashes is the same for the same words in any order. */
static void count_columns(struct masks *masks, const struct line *line)
{
    if (census_find_steady(&masks->whole_lines, digest(line)))
        return;
    uint64_t form = form_of(masks, line);
    size_t slot = 0;
    census_add(&masks->varying_forms, form, 1);
    for (const struct word *word = line->words; word < line->words + line->count; word++) {
        struct entry *column =
            is_slot(masks, word) ? census_add(&masks->columns, column_of(form, slot++), word->hash)
                                 : NULL;
        if (column)
            column->is_precise |= !is_coarse(word);
    }
}

static void read_all(struct masks *masks, FILE *file,
                     void (*count)(struct masks *masks, const struct line *line))
{
    struct line line = line_open(file);
    while (line_next(&line)) {
        mask_timings(masks, &line);
        count(masks, &line);
    }
    line_close(&line);
}

void masks_learn(struct masks *masks, const struct copies *copies)
{
    for (size_t run = 0; run < copies->stock_count; run++) {
        read_all(masks, copies->stock[run], count_line);
        census_end_round(&masks->whole_lines);
        census_end_round(&masks->vocabulary);
    }
    for (size_t run = 0; run < copies->stock_count; run++) {
        read_all(masks, copies->stock[run], count_columns);
        census_end_round(&masks->varying_forms);
        census_end_round(&masks->columns);
    }
}

static void mask_columns(const struct masks *masks, struct line *line, bool also_coarse)
{
    size_t slot = 0;
    for (struct word *word = line->words; word < line->words + line->count; word++) {
        if (is_slot(masks, word)) {
            const struct entry *column =
                census_find(&masks->columns, column_of(line->form, slot++));
            word->is_masked |=
                column &&
                (column->varies || (also_coarse && !column->is_precise && whole_digits(word) >= 0));
        }
    }
}

static bool has_noisy_figure(const struct line *line)
{
    for (const struct word *word = line->words; word < line->words + line->count; word++)
        if (word->is_masked && !word->is_timing && whole_digits(word) >= 0 &&
            whole_digits(word) <= MEASUREMENT_DIGITS)
            return true;
    return false;
}

uint64_t masks_apply(const struct masks *masks, struct line *line)
{
    mask_timings(masks, line);
    line->form = form_of(masks, line);
    const struct entry *varying = census_find(&masks->varying_forms, line->form);
    if (varying && (varying->amount > 1 || !census_find_steady(&masks->whole_lines, digest(line))))
        mask_columns(masks, line, false);
    if (masks->leniency == FORGIVES_COARSE_FIGURES && has_noisy_figure(line))
        mask_columns(masks, line, true);
    return digest(line);
}

void masks_free(struct masks *masks)
{
    census_free(&masks->vocabulary);
    census_free(&masks->whole_lines);
    census_free(&masks->varying_forms);
    census_free(&masks->columns);
}
