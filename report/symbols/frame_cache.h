/* Stacks as people read them. A glossary looks each frame up once. A zeroed one is empty. */
#pragma once

#include "report/symbols/library.h"

#include <string.h>

/* One function of a frame. */
struct line {
    struct frame frame;
    char *name;            /* shortened; or the module and offset */
    char *function, *file; /* NULL if not known */
    int number;
    struct text library; /* empty for the program's own code */
    bool is_runtime;
    size_t id;          /* its place in the glossary */
    struct line *outer; /* that it was inlined into, or NULL */
    struct line *next;  /* in the glossary */
};

static inline bool line_is_in(const struct line *line, const char *library)
{
    return strcmp(line->library.chars, library) == 0;
}

struct frame_cache {
    struct entry *entries;
    struct line *lines, *last;
    bool incomplete; /* the host ran out of memory */
};

enum { READING_LIMIT = 1024 };

/* Of one stack, innermost first. */
struct reading {
    size_t count;
    struct step {
        const struct line *line;
        size_t depth; /* its place in the JSON report's form of the stack */
    } * steps;        /* for the caller to free */
};

/*
 * Reads frames that start at the runtime's caller. Leaves out what lies beyond main() or a thread's
 * own function, and the interpreter's native frames if there are Python ones.
 */
struct reading frame_cache_read(struct frame_cache *cache, struct frames frames);

void frame_cache_clear(struct frame_cache *cache);
