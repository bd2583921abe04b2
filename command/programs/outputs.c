#include "command/programs/outputs.h"

#include "command/common/command.h"
#include "report/text.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>
#include <uthash.h>

#define FNV_PRIME 0x100000001b3U
enum { LEAD_IN = 30 };

/* One for each different line of the first run without the pool. */
struct line {
    uint64_t hash, first_number;
    uint64_t count, count_now; /* in that run, and in the one last read */
    bool varies;
    UT_hash_handle hh;
};

struct reader {
    FILE *file;
    char *text;
    size_t capacity;
    uint64_t number, hash; /* of the current line; the hash is 0 after the end */
};

struct shape {
    uint64_t order; /* a digest of the steady lines */
    uint64_t steady, varying;
};

struct survey {
    const struct trials *trials;
    struct line *lines;
    bool failed;
};

static struct reader open_output(struct survey *survey, enum way way, unsigned run)
{
    struct path path = trial_path(survey->trials, way, run, "out");
    struct reader reader = {.file = fopen(path.chars, "re")};
    if (!reader.file && !survey->failed)
        log_to_stderr("cannot read %s: %s", path.chars, strerror(errno));
    survey->failed |= !reader.file;
    return reader;
}

static void close_output(struct reader *reader)
{
    if (reader->file)
        fclose(reader->file);
    free(reader->text);
}

static bool advance(struct reader *reader)
{
    ssize_t length = reader->file ? getline(&reader->text, &reader->capacity, reader->file) : -1;
    reader->number++;
    reader->hash = length < 0 ? 0 : FNV_PRIME;
    for (ssize_t i = 0; i < length; i++)
        reader->hash = (reader->hash ^ (unsigned char)reader->text[i]) * FNV_PRIME;
    return length >= 0;
}

static struct line *steady_line(const struct survey *survey, const struct reader *reader)
{
    struct line *line = NULL;
    HASH_FIND(hh, survey->lines, &reader->hash, sizeof reader->hash, line);
    return line && !line->varies ? line : NULL;
}

static void learn_lines(struct survey *survey)
{
    struct reader reader = open_output(survey, STOCK, 0);
    while (advance(&reader)) {
        struct line *line = steady_line(survey, &reader);
        if (!line) {
            line = must(malloc(sizeof *line));
            *line = (struct line){reader.hash, .first_number = reader.number};
            HASH_ADD(hh, survey->lines, hash, sizeof line->hash, line);
        }
        line->count++;
    }
    close_output(&reader);
}

static struct shape read_shape(struct survey *survey, enum way way, unsigned run)
{
    struct shape shape = {0};
    for (struct line *line = survey->lines; line; line = line->hh.next)
        line->count_now = 0;
    struct reader reader = open_output(survey, way, run);
    while (advance(&reader)) {
        struct line *line = steady_line(survey, &reader);
        if (line) {
            line->count_now++;
            shape.order = (shape.order ^ line->hash) * FNV_PRIME;
            shape.steady++;
        } else {
            shape.varying++;
        }
    }
    close_output(&reader);
    return shape;
}

static void find_steady_lines(struct survey *survey, unsigned runs)
{
    learn_lines(survey);
    for (unsigned run = 1; run < runs; run++) {
        read_shape(survey, STOCK, run);
        for (struct line *line = survey->lines; line; line = line->hh.next)
            line->varies |= line->count_now != line->count;
    }
}

static const struct line *first_miscounted(const struct survey *survey)
{
    const struct line *line = survey->lines;
    while (line && (line->varies || line->count_now == line->count))
        line = line->hh.next;
    return line;
}

/* Of two long lines, the part that is the same and need not be shown. */
static size_t dull_start(const struct reader *a, const struct reader *b)
{
    size_t same = 0;
    while (a->hash && b->hash && a->text[same] && a->text[same] == b->text[same])
        same++;
    return same > 2 * LEAD_IN ? same - LEAD_IN : 0;
}

static void quote(const struct reader *reader, size_t start, char *text, size_t capacity)
{
    snprintf(text, capacity, "%s%s", start ? "..." : "",
             reader->hash ? reader->text + start : "(no such line)");
    text[strcspn(text, "\n")] = '\0';
    for (; *text; text++)
        if ((unsigned char)*text < ' ')
            *text = '?';
}

static bool differ(const struct survey *survey, const struct reader *a, const struct reader *b)
{
    return a->hash != b->hash && (steady_line(survey, a) || steady_line(survey, b));
}

/* The first place, from line `from` on, where the two differ by more than what varies anyway. */
static void locate(struct survey *survey, unsigned run, uint64_t from, struct outputs *outputs)
{
    struct reader stock = open_output(survey, STOCK, 0);
    struct reader pooled = open_output(survey, POOLED, run);
    do {
        advance(&stock);
        advance(&pooled);
    } while (stock.number < from ||
             (stock.hash && pooled.hash && !differ(survey, &stock, &pooled)));
    outputs->line = stock.number;
    outputs->pooled_run = run;
    size_t start = dull_start(&stock, &pooled);
    quote(&stock, start, outputs->stock_text, sizeof outputs->stock_text);
    quote(&pooled, start, outputs->pooled_text, sizeof outputs->pooled_text);
    close_output(&stock);
    close_output(&pooled);
}

static void compare_shapes(struct survey *survey, unsigned runs, struct outputs *outputs)
{
    struct shape first = read_shape(survey, STOCK, 0);
    bool length_varies = false;
    outputs->steady = first.steady;
    outputs->varying = first.varying;
    for (unsigned run = 1; run < runs; run++) {
        struct shape shape = read_shape(survey, STOCK, run);
        outputs->order_varies |= shape.order != first.order;
        length_varies |= shape.varying != first.varying;
        outputs->varying = MAX(outputs->varying, shape.varying);
    }
    for (unsigned run = 0; run < runs && !outputs_differ(outputs); run++) {
        struct shape shape = read_shape(survey, POOLED, run);
        const struct line *line = first_miscounted(survey);
        if (line || (!outputs->order_varies && shape.order != first.order) ||
            (!length_varies && shape.varying != first.varying))
            locate(survey, run, line ? line->first_number : 1, outputs);
        if (line && outputs->order_varies) /* the line in its place may be any */
            snprintf(outputs->pooled_text, sizeof outputs->pooled_text,
                     "(that line %s, not %" PRIu64 ")", text_count(line->count_now, "time").chars,
                     line->count);
    }
}

bool outputs_compare(const struct trials *trials, unsigned runs, struct outputs *outputs)
{
    struct survey survey = {.trials = trials};
    find_steady_lines(&survey, runs);
    compare_shapes(&survey, runs, outputs);
    struct line *line = survey.lines;
    HASH_CLEAR(hh, survey.lines);
    for (struct line *next = NULL; line; line = next) {
        next = line->hh.next;
        free(line);
    }
    return !survey.failed;
}
