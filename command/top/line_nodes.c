#include "command/top/line_nodes.h"

#include "command/common/command.h"
#include "command/top/recent.h"

#include <utlist.h>

static bool continues_run(const struct cached_location *a, const struct cached_location *b)
{
    return *a->library.chars ? location_is_in(b, a->library.chars) : location_is_same_line(a, b);
}

static void put_run(FILE *stream, const struct cached_location *outermost, size_t frames)
{
    fputs(line_location_text(outermost).chars, stream);
    if (*outermost->library.chars)
        fprintf(stream, " [%s]", outermost->library.chars);
    if (frames > 1)
        fprintf(stream, " (%zu frames)", frames);
    fputc('\0', stream);
}

/* A run of frames in one library, or of a line that calls itself, takes one row. */
static char *text_of_stack(const struct resolved_stack *stack)
{
    char *text = NULL;
    size_t size = 0;
    FILE *stream = must(open_memstream(&text, &size));
    for (size_t i = 0, frames = 1; i < stack->count; i++, frames++) {
        const struct cached_location *location = stack->levels[i].location;
        if (i + 1 < stack->count && continues_run(location, stack->levels[i + 1].location))
            continue;
        put_run(stream, location, frames);
        frames = 0;
    }
    if (fclose(stream) != 0)
        out_of_memory();
    return must(text);
}

static uint64_t key_of(uint64_t process_key, const struct line *line)
{
    uint64_t key = node_key(process_key, resolved_profile_kind_of(line->sample));
    for (; line; line = line->callee)
        key = node_key(key, line_location_text(line->location).chars);
    return key;
}

/* The line at which the callers of `line` part, or NULL if they never do. */
static const struct line *parting_of(const struct line *line)
{
    line = line_last_sole_caller(line);
    return line->callers && line->callers->weight > 0 ? line : NULL;
}

/* As in the summary, a line is named with its caller, or as far out as where its callers part. */
static char *text_of_line(const struct line *line)
{
    const struct line *last = parting_of(line) ?: line_sole_caller(line) ?: line;
    struct sentence text = {.chars = ""};
    if (line->callee)
        sentence_append(&text, "< ");
    else if (line->sample->memory.kind != MEMORY_DEVICE)
        sentence_append(&text, "%s: ", resolved_profile_kind_of(line->sample));
    sentence_append(&text, "%s", line_text(line->callee, last).chars);
    return must(strdup(text.chars));
}

struct source {
    const struct resolved_profile *resolved;
    const struct space *space;
    uint64_t process_key;
};

/* A wrapper rises with any of its callers, so the verdict goes to the caller if one has it. */
static void measure(struct node *node, const struct space *space, const struct line *line)
{
    struct rise rise = growth_measure(space, line->history, false);
    if (rise.rate > 0 && !node->has_rise) {
        node->rate = rise.rate;
        node->keeps_rising = node->has_rise = true;
    } else if (!node->first) {
        node->rate = recent_rate(space, line->history);
    }
}

static void add_lines(struct node *parent, const struct line *list, // NOLINT(misc-no-recursion)
                      const struct source *source)
{
    for (const struct line *line = list; line && line->weight > 0; line = line->next) {
        struct node *node = must(malloc(sizeof *node));
        *node = (struct node){.key = key_of(source->process_key, line),
                              .text = text_of_line(line),
                              .stack = text_of_stack(&source->resolved->stacks[line->heaviest]),
                              .bytes = line->values[LEFT_BYTES]};
        const struct line *parting = parting_of(line);
        if (parting)
            add_lines(node, parting->callers, source);
        measure(node, source->space, line);
        parent->rate += node->rate;
        parent->has_rise |= node->has_rise;
        LL_PREPEND(parent->first, node);
    }
}

static uint64_t weight_in(const struct profile *profile, size_t number, const void *data)
{
    size_t space = *(const size_t *)data;
    const struct sample *sample = &profile->samples[number];
    if (!sample_is_in(sample, space))
        return 0;
    return sample->values[LEFT_BYTES] ?: recent_has_memory(profile->spaces[space], sample->history);
}

void line_nodes_add(struct node *process, struct resolved_profile *resolved, size_t space)
{
    lines_weigh(&resolved->lines, weight_in, &space);
    add_lines(process, resolved->lines.first,
              &(struct source){.resolved = resolved,
                               .space = resolved->profile->spaces[space],
                               .process_key = process->key});
}
