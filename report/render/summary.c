#include "report/render/summary.h"

#include "report/io/log.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum { OWN_LOCATIONS = 2, NAME_SHOWN = 60, MAIN_ROWS = 5, OTHER_ROWS = 3 };

/* The samples that read the same. */
struct row {
    struct text memory; /* or a copy's direction */
    struct sentence origin;
    uint64_t values[MEASURE_COUNT];
};

struct table {
    struct row *rows;
    size_t count;
};

static void put_location(FILE *stream, const struct cached_location *location)
{
    const char *parameters = strrchr(location->name, '(');
    long length =
        parameters && parameters > location->name ? parameters - location->name : NAME_SHOWN;
    fprintf(stream, "%.*s", (int)MIN(length, NAME_SHOWN), location->name);
    if (location->file)
        fprintf(stream, " %s:%d", basename(location->file), location->line);
}

/* The innermost location is often a wrapper of all allocations, so its caller is shown too. */
static size_t put_own_locations(FILE *stream, const struct resolved_stack *stack)
{
    size_t count = 0;
    for (size_t i = 0; i < stack->count && count < OWN_LOCATIONS; i++) {
        if (!location_is_in(stack->levels[i].location, ""))
            continue;
        fputs(count++ ? " < " : "", stream);
        put_location(stream, stack->levels[i].location);
    }
    return count;
}

/* A library's thread is known by the function that it starts in. */
static void put_thread(FILE *stream, const struct resolved_stack *stack)
{
    const struct stack_level *level = &stack->levels[stack->count - 1];
    while (level > stack->levels &&
           (!level->location->function || location_is_in(level->location, LIBRARY_CXX)))
        level--;
    put_location(stream, level->location);
}

static void put_library(FILE *stream, const struct resolved_stack *stack)
{
    const struct stack_level *level = stack->levels;
    while (level + 1 < stack->levels + stack->count &&
           location_is_in(level->location, LIBRARY_CUDA))
        level++;
    if (!location_is_in(level->location, ""))
        fprintf(stream, " [%s]", level->location->library.chars);
}

/* The program's nearest lines, and the library that called CUDA for them. */
static struct sentence origin_of(const struct resolved_stack *stack)
{
    struct sentence origin = {.chars = "(other stacks)"};
    FILE *stream = stack->count ? fmemopen(origin.chars, sizeof origin.chars - 1, "w") : NULL;
    if (!stream)
        return origin;
    if (put_own_locations(stream, stack) == 0)
        put_thread(stream, stack);
    put_library(stream, stack);
    fclose(stream);
    return origin;
}

static int compare_labels(const void *first, const void *second)
{
    const struct row *a = first;
    const struct row *b = second;
    return strcmp(a->origin.chars, b->origin.chars) ?: strcmp(a->memory.chars, b->memory.chars);
}

static int compare_largest_first(const void *first, const void *second, void *measure)
{
    uint64_t a = ((const struct row *)first)->values[*(enum measure *)measure];
    uint64_t b = ((const struct row *)second)->values[*(enum measure *)measure];
    return a == b ? compare_labels(first, second) : a < b ? 1 : -1;
}

static struct text memory_of_sample(const struct sample *sample)
{
    struct text text = text_memory(sample->memory);
    if (sample->is_copy)
        snprintf(text.chars, sizeof text.chars, "%s", copy_direction_name(sample->direction));
    return text;
}

static struct table tabulate(const struct resolved_profile *resolved)
{
    size_t count = resolved->profile->count;
    struct table table = {.rows = calloc(count, sizeof *table.rows)};
    if (!table.rows)
        return table;
    for (size_t i = 0; i < count; i++) {
        const struct sample *sample = &resolved->profile->samples[i];
        table.rows[i].memory = memory_of_sample(sample);
        table.rows[i].origin = origin_of(&resolved->stacks[i]);
        memcpy(table.rows[i].values, sample->values, sizeof sample->values);
    }
    qsort(table.rows, count, sizeof *table.rows, compare_labels);
    for (const struct row *row = table.rows; row < table.rows + count; row++) {
        if (table.count == 0 || compare_labels(&table.rows[table.count - 1], row) != 0)
            table.rows[table.count++] = *row;
        else
            for (size_t measure = 0; measure < MEASURE_COUNT; measure++)
                table.rows[table.count - 1].values[measure] += row->values[measure];
    }
    return table;
}

static struct text text_number(uint64_t number)
{
    struct text text;
    snprintf(text.chars, sizeof text.chars, "%" PRIu64, number);
    return text;
}

static uint64_t total_of(const struct table *table, enum measure measure)
{
    uint64_t total = 0;
    for (size_t i = 0; i < table->count; i++)
        total += table->rows[i].values[measure];
    return total;
}

/* What a row says between its figure and its origin. */
static struct sentence label_of(const struct row *row)
{
    struct sentence label;
    if (row->values[COPIES] > 0)
        snprintf(label.chars, sizeof label.chars, "%s of %s in %s", row->memory.chars,
                 text_size(row->values[COPIED_BYTES]).chars,
                 text_count(row->values[COPIES], "call").chars);
    else
        snprintf(label.chars, sizeof label.chars, "%s", row->memory.chars);
    return label;
}

static void print_top_rows(const struct table *table, const char *title, enum measure measure,
                           struct text (*text)(uint64_t))
{
    uint64_t total = total_of(table, measure);
    log_line(VERBOSITY_STATS, "%s: %s", title, total ? text(total).chars : "none");

    qsort_r(table->rows, table->count, sizeof *table->rows, compare_largest_first, &measure);
    size_t most =
        MIN(table->count, measure == PEAK_BYTES || measure == COPY_TIME ? MAIN_ROWS : OTHER_ROWS);
    int width = 0;
    for (size_t i = 0; i < most && table->rows[i].values[measure]; i++)
        width = MAX(width, (int)strlen(label_of(&table->rows[i]).chars));
    for (const struct row *row = table->rows; row < table->rows + most && row->values[measure];
         row++)
        log_line(VERBOSITY_STATS, "%11s  %-*s  %s", text(row->values[measure]).chars, width,
                 label_of(row).chars, row->origin.chars);
}

static void print_space(const struct resolved_profile *resolved, size_t number)
{
    const struct space *space = resolved->profile->spaces[number];
    struct sentence unexplained = resolved_profile_unexplained(resolved, number);
    log_line(VERBOSITY_STATS, "%s peaked at %s after %s.%s%s",
             resolved_profile_space_name(number).chars, text_size(space->peak_bytes).chars,
             text_duration(space->peak_time).chars, *unexplained.chars ? " " : "",
             unexplained.chars);
}

void summary_print(const struct resolved_profile *resolved)
{
    for (size_t i = 0; i < SPACE_COUNT; i++)
        if (resolved->profile->spaces[i])
            print_space(resolved, i);
    struct table table = tabulate(resolved);
    if (table.rows) {
        print_top_rows(&table, "At the peak", PEAK_BYTES, text_size);
        print_top_rows(&table, "Allocations", ALLOCATIONS, text_number);
        print_top_rows(&table, "Short-lived ones", SHORT_LIVED, text_number);
        print_top_rows(&table, "Time in allocations", CALL_TIME, text_duration);
        print_top_rows(&table, resolved->profile->at_exit ? "Left at exit" : "Live now", LEFT_BYTES,
                       text_size);
    }
    if (total_of(&table, COPIES) > 0)
        print_top_rows(&table, "Time in copies", COPY_TIME, text_duration);
    free(table.rows);
    for (const char *const *note = resolved->notes; *note; note++)
        log_line(VERBOSITY_STATS, "%s", *note);
}
