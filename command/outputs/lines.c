#include "command/outputs/lines.h"

#include "command/outputs/masks.h"
#include "report/io/text.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

enum { LEAD_IN = 30 };

struct sequence {
    uint64_t order;   /* a digest of the steady lines */
    uint64_t varying; /* how many others there are */
};

/* What the runs without the pool agree on. */
struct baseline {
    const struct copies *copies;
    struct masks masks;
    struct run_counts lines;
    struct run_counts forms;  /* that any of them has, in one round */
    struct sequence sequence; /* of the first of them */
    bool order_varies, length_varies;
};

static void count_lines(struct baseline *baseline, FILE *file)
{
    struct line line = line_open(file);
    while (line_next(&line)) {
        struct run_count *entry =
            run_counts_add(&baseline->lines, masks_apply(&baseline->masks, &line), 1);
        run_counts_add(&baseline->forms, line.form, 1);
        if (entry && !entry->line) {
            entry->line = line.number;
            entry->form = line.form;
        }
    }
    line_close(&line);
    run_counts_end_round(&baseline->lines);
}

/* Where tasks go to any thread, each column is steady, but only chance makes a line so. */
static void mark_varying_forms(struct baseline *baseline)
{
    struct run_counts forms = {0};
    for (const struct run_count *entry = baseline->lines.entries; entry; entry = entry->hh.next)
        run_counts_add(&forms, entry->form, entry->varies);
    for (struct run_count *entry = baseline->lines.entries; entry; entry = entry->hh.next)
        entry->varies |= run_counts_find(&forms, entry->form)->amount_now > 1;
    run_counts_free(&forms);
}

static void find_steady_lines(struct baseline *baseline)
{
    for (size_t run = 0; run < baseline->copies->stock_count; run++)
        count_lines(baseline, baseline->copies->stock[run]);
    mark_varying_forms(baseline);
}

/* Leaves in each steady line's entry how often the file has it. */
static struct sequence read_sequence(struct baseline *baseline, FILE *file)
{
    struct sequence sequence = {0};
    for (struct run_count *entry = baseline->lines.entries; entry; entry = entry->hh.next)
        entry->amount_now = 0;
    struct line line = line_open(file);
    while (line_next(&line)) {
        struct run_count *steady =
            run_counts_find_steady(&baseline->lines, masks_apply(&baseline->masks, &line));
        if (steady) {
            steady->amount_now++;
            sequence.order = hash_append(sequence.order, steady->key);
        } else {
            sequence.varying++;
        }
    }
    line_close(&line);
    return sequence;
}

static void learn_sequence(struct baseline *baseline)
{
    baseline->sequence = read_sequence(baseline, baseline->copies->stock[0]);
    for (size_t run = 1; run < baseline->copies->stock_count; run++) {
        struct sequence sequence = read_sequence(baseline, baseline->copies->stock[run]);
        baseline->order_varies |= sequence.order != baseline->sequence.order;
        baseline->length_varies |= sequence.varying != baseline->sequence.varying;
    }
}

static void add_to(struct share *share, bool is_compared)
{
    share->all++;
    share->compared += is_compared;
}

static void count_word(struct coverage *coverage, const struct word *word, bool is_compared)
{
    add_to(&coverage->words, is_compared);
    if (word->class == NUMBER)
        add_to(&coverage->numbers, is_compared);
    if (is_decimal(word))
        add_to(&coverage->decimals, is_compared);
}

static void measure(const struct baseline *baseline, struct coverage *coverage)
{
    *coverage = (struct coverage){.bytes = coverage->bytes, .order_varies = baseline->order_varies};
    struct line line = line_open(baseline->copies->stock[0]);
    while (line_next(&line)) {
        bool is_steady =
            run_counts_find_steady(&baseline->lines, masks_apply(&baseline->masks, &line));
        FOR_EACH_WORD (&line, word)
            if (word->class == WORD || word->class == NUMBER)
                count_word(coverage, word, is_steady && !word->is_masked);
    }
    line_close(&line);
}

static const struct run_count *first_miscounted(const struct baseline *baseline)
{
    const struct run_count *entry = baseline->lines.entries;
    while (entry && (entry->varies || entry->amount_now == entry->amount))
        entry = entry->hh.next;
    return entry;
}

static size_t first_unlike_word(const struct line *a, const struct line *b)
{
    size_t i = 0;
    while (
        i < a->count && i < b->count &&
        (a->words[i].hash == b->words[i].hash || (a->words[i].is_masked && b->words[i].is_masked)))
        i++;
    return i;
}

/* A long line is shown from shortly before the word. */
static void quote(const struct line *line, size_t word, char *text, size_t capacity)
{
    size_t start =
        line->count ? (size_t)(line->words[MIN(word, line->count - 1)].start - line->text) : 0;
    start = start > 2 * LEAD_IN ? start - LEAD_IN : 0;
    snprintf(text, capacity, "%s%s", start ? "..." : "",
             line->has_ended ? "(no such line)" : line->text + start);
    text[strcspn(text, "\n")] = '\0';
    for (; *text; text++)
        if ((unsigned char)*text < ' ')
            *text = '?';
}

static bool differ(const struct baseline *baseline, struct line *a, struct line *b)
{
    uint64_t keys[] = {masks_apply(&baseline->masks, a), masks_apply(&baseline->masks, b)};
    return a->has_ended || b->has_ended ||
           (keys[0] != keys[1] && (run_counts_find_steady(&baseline->lines, keys[0]) ||
                                   run_counts_find_steady(&baseline->lines, keys[1])));
}

/* The first line, from `from` on, where two runs differ by more than what varies anyway. */
static struct difference locate(const struct baseline *baseline, size_t run, uint64_t from)
{
    struct line stock = line_open(baseline->copies->stock[0]);
    struct line pooled = line_open(baseline->copies->pooled[run]);
    do {
        line_next(&stock);
        line_next(&pooled);
    } while (stock.number < from || !differ(baseline, &stock, &pooled));
    struct difference difference = {.position = stock.number, .run = run};
    size_t word = first_unlike_word(&stock, &pooled);
    quote(&stock, word, difference.stock_text, sizeof difference.stock_text);
    quote(&pooled, word, difference.pooled_text, sizeof difference.pooled_text);
    line_close(&stock);
    line_close(&pooled);
    return difference;
}

static void check_run(struct baseline *baseline, size_t run, struct difference *difference)
{
    struct sequence sequence = read_sequence(baseline, baseline->copies->pooled[run]);
    const struct run_count *wrong = first_miscounted(baseline);
    if (!wrong && (baseline->order_varies || sequence.order == baseline->sequence.order) &&
        (baseline->length_varies || sequence.varying == baseline->sequence.varying))
        return;
    if (difference->runs == 0)
        *difference = locate(baseline, run, wrong ? wrong->line : 1);
    if (difference->runs == 0 && wrong && baseline->order_varies) /* any line may stand there */
        snprintf(difference->pooled_text, sizeof difference->pooled_text,
                 "(that line %s, not %" PRIu64 ")", text_count(wrong->amount_now, "time").chars,
                 wrong->amount);
    difference->runs++;
}

/* A line of a new form in every pooled run counts even where the number of lines varies. */
static struct difference find_new_forms(const struct baseline *baseline)
{
    struct difference difference = {.stock_text = "(no line like it)"};
    for (size_t run = 0; run == difference.runs && run < baseline->copies->pooled_count; run++) {
        struct line line = line_open(baseline->copies->pooled[run]);
        while (run == difference.runs && line_next(&line)) {
            masks_apply(&baseline->masks, &line);
            difference.runs += !run_counts_find(&baseline->forms, line.form);
        }
        if (run == 0) {
            difference.position = line.number;
            quote(&line, 0, difference.pooled_text, sizeof difference.pooled_text);
        }
        line_close(&line);
    }
    return difference.runs == baseline->copies->pooled_count ? difference : (struct difference){0};
}

struct difference lines_compare(const struct copies *copies, enum tolerance tolerance,
                                struct coverage *coverage)
{
    struct baseline baseline = {.copies = copies, .masks.tolerance = tolerance};
    masks_learn(&baseline.masks, copies);
    find_steady_lines(&baseline);
    learn_sequence(&baseline);
    struct difference difference = {0};
    for (size_t run = 0; run < copies->pooled_count; run++)
        check_run(&baseline, run, &difference);
    if (!difference.position && baseline.length_varies)
        difference = find_new_forms(&baseline);
    if (!difference.position)
        measure(&baseline, coverage);
    masks_free(&baseline.masks);
    run_counts_free(&baseline.lines);
    run_counts_free(&baseline.forms);
    return difference;
}
