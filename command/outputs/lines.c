#include "command/outputs/lines.h"

#include "command/outputs/masks.h"
#include "report/io/text.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

enum { LEAD_IN = 30 };

struct shape {
    uint64_t order;   /* a digest of the steady lines */
    uint64_t varying; /* how many others there are */
};

/* What the runs without the pool agree on. */
struct survey {
    const struct copies *copies;
    struct masks masks;
    struct run_counts lines;
    struct run_counts forms; /* that any of them has, in one round */
    struct shape shape;      /* of the first of them */
    bool order_varies, length_varies;
};

static void count_lines(struct survey *survey, FILE *file)
{
    struct line line = line_open(file);
    while (line_next(&line)) {
        struct entry *entry = run_counts_add(&survey->lines, masks_apply(&survey->masks, &line), 1);
        run_counts_add(&survey->forms, line.form, 1);
        if (entry && !entry->line) {
            entry->line = line.number;
            entry->form = line.form;
        }
    }
    line_close(&line);
    run_counts_end_round(&survey->lines);
}

/* Where tasks go to any thread, each column is steady, but only chance makes a line so. */
static void distrust_varying_forms(struct survey *survey)
{
    struct run_counts forms = {0};
    for (const struct entry *entry = survey->lines.entries; entry; entry = entry->hh.next)
        run_counts_add(&forms, entry->form, entry->varies);
    for (struct entry *entry = survey->lines.entries; entry; entry = entry->hh.next)
        entry->varies |= run_counts_find(&forms, entry->form)->amount_now > 1;
    run_counts_free(&forms);
}

static void find_steady_lines(struct survey *survey)
{
    for (size_t run = 0; run < survey->copies->stock_count; run++)
        count_lines(survey, survey->copies->stock[run]);
    distrust_varying_forms(survey);
}

/* Leaves in each steady line's entry how often the file has it. */
static struct shape read_shape(struct survey *survey, FILE *file)
{
    struct shape shape = {0};
    for (struct entry *entry = survey->lines.entries; entry; entry = entry->hh.next)
        entry->amount_now = 0;
    struct line line = line_open(file);
    while (line_next(&line)) {
        struct entry *steady =
            run_counts_find_steady(&survey->lines, masks_apply(&survey->masks, &line));
        if (steady) {
            steady->amount_now++;
            shape.order = hash_append(shape.order, steady->key);
        } else {
            shape.varying++;
        }
    }
    line_close(&line);
    return shape;
}

static void learn_shape(struct survey *survey)
{
    survey->shape = read_shape(survey, survey->copies->stock[0]);
    for (size_t run = 1; run < survey->copies->stock_count; run++) {
        struct shape shape = read_shape(survey, survey->copies->stock[run]);
        survey->order_varies |= shape.order != survey->shape.order;
        survey->length_varies |= shape.varying != survey->shape.varying;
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

static void measure(const struct survey *survey, struct coverage *coverage)
{
    *coverage = (struct coverage){coverage->bytes, .order_varies = survey->order_varies};
    struct line line = line_open(survey->copies->stock[0]);
    while (line_next(&line)) {
        bool is_steady = run_counts_find_steady(&survey->lines, masks_apply(&survey->masks, &line));
        FOR_EACH_WORD (&line, word)
            if (word->class == WORD || word->class == NUMBER)
                count_word(coverage, word, is_steady && !word->is_masked);
    }
    line_close(&line);
}

static const struct entry *first_miscounted(const struct survey *survey)
{
    const struct entry *entry = survey->lines.entries;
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

static bool differ(const struct survey *survey, struct line *a, struct line *b)
{
    uint64_t keys[] = {masks_apply(&survey->masks, a), masks_apply(&survey->masks, b)};
    return a->has_ended || b->has_ended ||
           (keys[0] != keys[1] && (run_counts_find_steady(&survey->lines, keys[0]) ||
                                   run_counts_find_steady(&survey->lines, keys[1])));
}

/* The first place, from line `from` on, where the two differ by more than what varies anyway. */
static struct difference locate(const struct survey *survey, size_t run, uint64_t from)
{
    struct line stock = line_open(survey->copies->stock[0]);
    struct line pooled = line_open(survey->copies->pooled[run]);
    do {
        line_next(&stock);
        line_next(&pooled);
    } while (stock.number < from || !differ(survey, &stock, &pooled));
    struct difference difference = {stock.number, .run = run};
    size_t word = first_unlike_word(&stock, &pooled);
    quote(&stock, word, difference.stock_text, sizeof difference.stock_text);
    quote(&pooled, word, difference.pooled_text, sizeof difference.pooled_text);
    line_close(&stock);
    line_close(&pooled);
    return difference;
}

static void check_run(struct survey *survey, size_t run, struct difference *difference)
{
    struct shape shape = read_shape(survey, survey->copies->pooled[run]);
    const struct entry *wrong = first_miscounted(survey);
    if (!wrong && (survey->order_varies || shape.order == survey->shape.order) &&
        (survey->length_varies || shape.varying == survey->shape.varying))
        return;
    if (difference->runs == 0)
        *difference = locate(survey, run, wrong ? wrong->line : 1);
    if (difference->runs == 0 && wrong && survey->order_varies) /* any line may be in its place */
        snprintf(difference->pooled_text, sizeof difference->pooled_text,
                 "(that line %s, not %" PRIu64 ")", text_count(wrong->amount_now, "time").chars,
                 wrong->amount);
    difference->runs++;
}

/* A line of a new form in every pooled run counts even where the number of lines varies. */
static struct difference find_strange_lines(const struct survey *survey)
{
    struct difference difference = {.stock_text = "(no line like it)"};
    for (size_t run = 0; run == difference.runs && run < survey->copies->pooled_count; run++) {
        struct line line = line_open(survey->copies->pooled[run]);
        while (run == difference.runs && line_next(&line)) {
            masks_apply(&survey->masks, &line);
            difference.runs += !run_counts_find(&survey->forms, line.form);
        }
        if (run == 0) {
            difference.place = line.number;
            quote(&line, 0, difference.pooled_text, sizeof difference.pooled_text);
        }
        line_close(&line);
    }
    return difference.runs == survey->copies->pooled_count ? difference : (struct difference){0};
}

struct difference lines_compare(const struct copies *copies, enum leniency leniency,
                                struct coverage *coverage)
{
    struct survey survey = {copies, .masks.leniency = leniency};
    masks_learn(&survey.masks, copies);
    find_steady_lines(&survey);
    learn_shape(&survey);
    struct difference difference = {0};
    for (size_t run = 0; run < copies->pooled_count; run++)
        check_run(&survey, run, &difference);
    if (!difference.place && survey.length_varies)
        difference = find_strange_lines(&survey);
    if (!difference.place)
        measure(&survey, coverage);
    masks_free(&survey.masks);
    run_counts_free(&survey.lines);
    run_counts_free(&survey.forms);
    return difference;
}
