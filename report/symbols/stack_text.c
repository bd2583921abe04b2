#include "report/symbols/stack_text.h"

#include "report/io/log.h"
#include "report/symbols/frame_cache.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { NAME_SHOWN = 200 };

/* The last step of the run that starts at `first`. */
static size_t end_of_run(const struct reading *reading, size_t first)
{
    const char *library = reading->steps[first].line->library.chars;
    size_t last = first;
    while (*library && last + 1 < reading->count &&
           line_is_in(reading->steps[last + 1].line, library))
        last++;
    return last;
}

/* A library's path says less than its name does. */
static void print_run(const struct step *first, const struct step *last)
{
    const struct line *line = last->line;
    const char *name = line->function ? line->name : "";
    const char *gap = strlen(name) > NAME_SHOWN ? "... " : *name ? " " : "";
    const char *path = line->file ?: line->frame.module ? line->frame.module->path : "?";
    char depths[48];
    char tag[sizeof line->library + 3] = "";
    snprintf(depths, sizeof depths, first < last ? "%zu-%zu" : "%zu", first->depth, last->depth);
    if (*line->library.chars) {
        snprintf(tag, sizeof tag, " [%s]", line->library.chars);
        path = basename(path);
    }
    if (line->file)
        log_warning("    #%s %.*s%s%s:%d%s", depths, NAME_SHOWN, name, gap, path, line->number,
                    tag);
    else
        log_warning("    #%s %.*s%s(%s+%#" PRIxPTR ")%s", depths, NAME_SHOWN, name, gap, path,
                    line->frame.offset, tag);
}

void stack_text_print(const char *title, struct frames frames)
{
    struct frame_cache cache = {0};
    struct reading reading = frame_cache_read(&cache, frames);
    if (title && reading.count > 0)
        log_warning("  %s:", title);
    for (size_t first = 0; first < reading.count;) {
        size_t last = end_of_run(&reading, first);
        print_run(&reading.steps[first], &reading.steps[last]);
        first = last + 1;
    }
    free(reading.steps);
    frame_cache_clear(&cache);
}
