/*
 * A profile's samples, added up by the program's own lines. The innermost such line of a stack is
 * often a wrapper of many allocations, so each line is further divided among its callers.
 */
#pragma once

#include "report/analysis/profile_reader.h"
#include "report/symbols/frame_cache.h"

enum { LINE_DEPTH = 4 };

/* The samples of one memory or direction whose stacks start with the same own lines. */
struct line {
    /* Without own code, the function that the thread starts in. NULL for the other stacks. */
    const struct cached_location *location;
    struct line *callee;  /* NULL for an innermost line */
    struct line *callers; /* the first of a list */
    struct line *next;
    const struct sample *sample; /* any one of its samples, for the memory or the direction */
    const char *library;         /* that called CUDA for all of them, or "" */
    uint64_t values[MEASURE_COUNT];
    uint64_t history[HISTORY_LIMIT];

    uint64_t weight; /* see lines_weigh() */
    size_t heaviest; /* the number of its sample that weighs most */
};

struct lines {
    const struct profile *profile;
    struct line *first;      /* of the innermost lines */
    struct line **of_sample; /* the outermost line of each sample */
    struct line_entry *entries;
};

/* `stacks` has one for each sample. False without memory. Either way, clear the lines. */
bool lines_group(struct lines *lines, const struct profile *profile,
                 const struct resolved_stack *stacks);
void lines_clear(struct lines *lines);

/* Gives each line the sum of its samples' weights, and sorts every list heaviest first. */
typedef uint64_t sample_weight(const struct profile *profile, size_t sample, const void *data);
uint64_t lines_weigh(struct lines *lines, sample_weight *weight_of, const void *data);

/* lines_weigh() by a measure of the samples in one space, or of all. Both return the total. */
enum { EVERY_SPACE = SPACE_COUNT };
uint64_t lines_weigh_by(struct lines *lines, enum measure measure, size_t space);

bool line_has_sample(const struct lines *lines, const struct line *line, size_t sample);

/* The caller that has all of the line's weight, or NULL. */
const struct line *line_sole_caller(const struct line *line);

/* The outermost of a chain of sole callers, or else the line itself. */
const struct line *line_last_sole_caller(const struct line *line);

/* "allocate util.c:7". */
struct sentence line_location_text(const struct cached_location *location);

/*
 * "allocate util.c:7 < load main.c:30 [cuBLAS]": the lines from just outside `inner` to `outer`.
 * `inner` is NULL to start at the innermost.
 */
struct sentence line_text(const struct line *inner, const struct line *outer);

/* line_text() for a line, and for its caller if it has only one. */
static inline struct sentence line_text_with_caller(const struct line *line)
{
    return line_text(NULL, line_sole_caller(line) ?: line);
}

/* The library that called CUDA, or "" if the program did. */
const char *line_library_of_stack(const struct resolved_stack *stack);

/* line_text() for the two innermost own lines of one stack. */
struct sentence line_text_of_stack(const struct resolved_stack *stack);
