/*
 * Which words of a line vary without the pool.
 *
 * A line's *slots* are its numbers, and any word that some run lacks, such as a temporary name. The
 * rest is its *form*. A *column* is one slot in all lines of a form, in whatever order they come.
 * A column that varies is masked in the lines that vary. If there are several such lines, it is
 * masked in the whole form: among many noisy figures, a few agree in every run by chance.
 */
#pragma once

#include "command/outputs/copies.h"
#include "command/outputs/run_counts.h"
#include "command/outputs/words.h"

/* The caller sets `tolerance`, and zeroes the rest. */
struct masks {
    enum tolerance tolerance;
    bool heeds_lost_lines; /* whole_lines then has, as its open round, all the pooled runs */
    struct run_counts vocabulary, whole_lines, varying_forms, columns;
};

void masks_learn(struct masks *masks, const struct copies *copies);

/* Sets the line's form, and is_masked in its words. Returns a digest of the other words. */
uint64_t masks_apply(const struct masks *masks, struct line *line);

void masks_free(struct masks *masks);
