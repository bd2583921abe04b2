#include "command/outputs/masks.h"

#include <sys/param.h>

/* The slots of a longer line are a list of like figures, and the rest of them share a column. */
enum { COLUMN_LIMIT = 256 };

static void mask_tolerated(const struct masks *masks, struct line *line)
{
    FOR_EACH_WORD (line, word)
        word->is_masked =
            (masks->tolerance >= IGNORES_TIMINGS_AND_NOISE && word->class == TIMING) ||
            (masks->tolerance >= IGNORES_COARSE_NUMBERS && is_coarse(word));
}

static uint64_t digest(const struct line *line)
{
    uint64_t hash = 1;
    FOR_EACH_WORD (line, word)
        hash = hash_append(hash, word->is_masked ? 0 : word->hash);
    return hash;
}

static bool is_slot(const struct masks *masks, const struct word *word)
{
    if (word->class != WORD)
        return word->class != SIGN;
    const struct run_count *known = run_counts_find(&masks->vocabulary, word->hash);
    return !known || known->was_absent;
}

static uint64_t form_of(const struct masks *masks, const struct line *line)
{
    uint64_t hash = 1;
    FOR_EACH_WORD (line, word)
        hash = hash_append(hash, is_slot(masks, word) ? 0 : word->hash);
    return hash;
}

static uint64_t column_of(uint64_t form, size_t slot)
{
    return hash_append(form, MIN(slot, COLUMN_LIMIT));
}

static void count_line(struct masks *masks, const struct line *line)
{
    run_counts_add(&masks->whole_lines, digest(line), 1);
    FOR_EACH_WORD (line, word)
        if (word->class == WORD)
            run_counts_add(&masks->vocabulary, word->hash, 1);
}

/* The sum of a column's hashes is the same for the same words in any order. */
static void count_columns(struct masks *masks, const struct line *line)
{
    if (run_counts_find_steady(&masks->whole_lines, digest(line)))
        return;
    uint64_t form = form_of(masks, line);
    size_t slot = 0;
    run_counts_add(&masks->varying_forms, form, 1);
    FOR_EACH_WORD (line, word) {
        if (!is_slot(masks, word))
            continue;
        struct run_count *column =
            run_counts_add(&masks->columns, column_of(form, slot++), word->hash);
        if (column)
            figures_add(&column->figures, word);
    }
}

static void count_pooled_line(struct masks *masks, const struct line *line)
{
    run_counts_add(&masks->whole_lines, digest(line), 1);
}

static void read_all(struct masks *masks, FILE *file,
                     void (*count)(struct masks *masks, const struct line *line))
{
    struct line line = line_open(file);
    while (line_next(&line)) {
        mask_tolerated(masks, &line);
        count(masks, &line);
    }
    line_close(&line);
}

void masks_learn(struct masks *masks, const struct copies *copies)
{
    for (size_t run = 0; run < copies->stock_count; run++) {
        read_all(masks, copies->stock[run], count_line);
        run_counts_end_round(&masks->whole_lines);
        run_counts_end_round(&masks->vocabulary);
    }
    for (size_t run = 0; run < copies->stock_count; run++) {
        read_all(masks, copies->stock[run], count_columns);
        run_counts_end_round(&masks->varying_forms);
        run_counts_end_round(&masks->columns);
    }
    masks->heeds_lost_lines =
        masks->tolerance < IGNORES_TIMINGS_AND_NOISE && copies->pooled_count > 1;
    for (size_t run = 0; masks->heeds_lost_lines && run < copies->pooled_count; run++)
        read_all(masks, copies->pooled[run], count_pooled_line);
}

static void mask_columns(const struct masks *masks, struct line *line, bool also_coarse)
{
    size_t slot = 0;
    FOR_EACH_WORD (line, word) {
        const struct run_count *column =
            is_slot(masks, word) ? run_counts_find(&masks->columns, column_of(line->form, slot++))
                                 : NULL;
        if (column && !figures_rule_out(&column->figures, word))
            word->is_masked |=
                column->varies || (also_coarse && !column->figures.is_precise && is_decimal(word));
    }
}

static bool has_noisy_figure(const struct line *line)
{
    FOR_EACH_WORD (line, word)
        if (word->is_masked && is_decimal(word))
            return true;
    return false;
}

/* Chance seldom puts a line into every run without the pool, and into none with it. */
static bool needs_masks(const struct masks *masks, const struct line *line)
{
    const struct run_count *varying = run_counts_find(&masks->varying_forms, line->form);
    const struct run_count *steady =
        varying ? run_counts_find_steady(&masks->whole_lines, digest(line)) : NULL;
    if (!steady)
        return varying != NULL;
    return varying->amount > 1 && (!masks->heeds_lost_lines || steady->amount_now > 0);
}

uint64_t masks_apply(const struct masks *masks, struct line *line)
{
    mask_tolerated(masks, line);
    line->form = form_of(masks, line);
    if (needs_masks(masks, line))
        mask_columns(masks, line, false);
    if (masks->tolerance >= IGNORES_TIMINGS_AND_NOISE && has_noisy_figure(line))
        mask_columns(masks, line, true);
    return digest(line);
}

void masks_free(struct masks *masks)
{
    run_counts_free(&masks->vocabulary);
    run_counts_free(&masks->whole_lines);
    run_counts_free(&masks->varying_forms);
    run_counts_free(&masks->columns);
}
