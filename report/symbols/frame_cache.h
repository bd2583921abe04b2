/* Stacks as people read them. A frame cache looks each frame up once. A zeroed one is empty. */
#pragma once

#include "report/symbols/library.h"

#include <string.h>

/* One function of a frame. */
struct cached_location {
    struct frame frame;
    char *name;            /* shortened; or the module and offset */
    char *function, *file; /* NULL if not known */
    int line;
    struct text library; /* empty for the program's own code */
    bool is_runtime;
    size_t id;                     /* its index in the cache */
    struct cached_location *outer; /* that it was inlined into, or NULL */
    struct cached_location *next;  /* in the cache */
};

static inline bool location_is_in(const struct cached_location *location, const char *library)
{
    return strcmp(location->library.chars, library) == 0;
}

/* One line of source has many addresses, and so many locations. */
static inline bool location_is_same_line(const struct cached_location *a,
                                         const struct cached_location *b)
{
    return a->line == b->line && strcmp(a->name, b->name) == 0 &&
           strcmp(a->file ?: "", b->file ?: "") == 0;
}

struct frame_cache {
    struct cache_entry *entries;
    struct cached_location *first, *last;
    bool incomplete; /* the host ran out of memory */
};

enum { RESOLVED_DEPTH_MAX = 1024 };

/* The locations of one stack, innermost first. */
struct resolved_stack {
    size_t count;
    struct stack_level {
        const struct cached_location *location;
        size_t depth; /* its index in the JSON report's form of the stack */
    } * levels;       /* for the caller to free */
};

/* symbols_from_caller(), through the cache. */
struct frames frame_cache_from_caller(struct frame_cache *cache, const struct stack *stack);

/*
 * Resolves frames that start at the runtime's caller. Leaves out what lies beyond main() or a
 * thread's own function, and the interpreter's native frames if there are Python ones.
 */
struct resolved_stack frame_cache_resolve(struct frame_cache *cache, struct frames frames);

void frame_cache_clear(struct frame_cache *cache);
