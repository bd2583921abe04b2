#include "report/symbols/stack_text.h"

#include "report/io/log.h"
#include "report/symbols/frame_cache.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { NAME_SHOWN = 200 };

/* The last level of the run of one library's frames that starts at `first`. */
static size_t end_of_run(const struct resolved_stack *stack, size_t first)
{
    const char *library = stack->levels[first].location->library.chars;
    size_t last = first;
    while (*library && last + 1 < stack->count &&
           location_is_in(stack->levels[last + 1].location, library))
        last++;
    return last;
}

/* A library's path says less than its name does. */
static void print_run(const struct stack_level *first, const struct stack_level *last)
{
    const struct cached_location *location = last->location;
    const char *name = location->function ? location->name : "";
    const char *gap = strlen(name) > NAME_SHOWN ? "... " : *name ? " " : "";
    const char *path = location->file
                           ?: location->frame.module ? location->frame.module->path
                                                     : "?";
    char depths[48];
    char tag[sizeof location->library + 3] = "";
    snprintf(depths, sizeof depths, first < last ? "%zu-%zu" : "%zu", first->depth, last->depth);
    if (*location->library.chars) {
        snprintf(tag, sizeof tag, " [%s]", location->library.chars);
        path = basename(path);
    }
    if (location->file)
        log_warning("    #%s %.*s%s%s:%d%s", depths, NAME_SHOWN, name, gap, path, location->line,
                    tag);
    else
        log_warning("    #%s %.*s%s(%s+%#" PRIxPTR ")%s", depths, NAME_SHOWN, name, gap, path,
                    location->frame.offset, tag);
}

void stack_text_print(const char *title, struct frames frames)
{
    struct frame_cache cache = {0};
    struct resolved_stack stack = frame_cache_resolve(&cache, frames);
    if (title && stack.count > 0)
        log_warning("  %s:", title);
    for (size_t first = 0; first < stack.count;) {
        size_t last = end_of_run(&stack, first);
        print_run(&stack.levels[first], &stack.levels[last]);
        first = last + 1;
    }
    free(stack.levels);
    frame_cache_clear(&cache);
}
