#include "report/analysis/lines.h"

#include "base/hash_table.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <utlist.h>

#define HASH_NONFATAL_OOM 1
#include <uthash.h>

enum { NAME_SHOWN = 60 };

struct line_entry {
    struct line line;
    UT_hash_handle hh;
    char key[];
};

/* A stack's own lines, innermost first. */
struct own_lines {
    const struct cached_location *locations[LINE_DEPTH];
    size_t count;
    const char *library;
};

/* A library's thread is known by the function that it starts in. */
static const struct cached_location *start_of_thread(const struct resolved_stack *stack)
{
    const struct stack_level *level = &stack->levels[stack->count - 1];
    while (level > stack->levels &&
           (!level->location->function || location_is_in(level->location, LIBRARY_CXX)))
        level--;
    return level->location;
}

const char *line_library_of_stack(const struct resolved_stack *stack)
{
    if (stack->count == 0)
        return "";
    const struct stack_level *level = stack->levels;
    while (level + 1 < stack->levels + stack->count &&
           location_is_in(level->location, LIBRARY_CUDA))
        level++;
    return level->location->library.chars;
}

/* A line that calls itself counts once. */
static struct own_lines own_lines_of(const struct resolved_stack *stack)
{
    if (stack->count == 0)
        return (struct own_lines){.count = 1, .library = ""};
    struct own_lines own = {.library = line_library_of_stack(stack)};
    for (size_t i = 0; i < stack->count && own.count < LINE_DEPTH; i++) {
        const struct cached_location *location = stack->levels[i].location;
        if (location_is_in(location, "") &&
            (own.count == 0 || !location_is_same_line(location, own.locations[own.count - 1])))
            own.locations[own.count++] = location;
    }
    if (own.count == 0)
        own.locations[own.count++] = start_of_thread(stack);
    return own;
}

/* One line of source has many addresses, so the key has its text. NULL without memory. */
static char *key_of(const struct line *line)
{
    const struct sample *sample = line->sample;
    const struct cached_location *location = line->location;
    char *key = NULL;
    int length = asprintf(&key, "%p %d %zu %d %s\n%s", (void *)line->callee,
                          sample_is_copy(sample) ? (int)sample->direction : -1,
                          memory_number(sample->memory), location ? location->line : 0,
                          location ? location->name : "", location ? location->file ?: "" : "");
    return length < 0 ? NULL : key;
}

static struct line *add_line(struct lines *lines, const struct line *line, const char *key)
{
    size_t length = strlen(key);
    struct line_entry *entry = malloc(sizeof *entry + length);
    if (!entry)
        return NULL;
    entry->line = *line;
    memcpy(entry->key, key, length); // NOLINT(bugprone-not-null-terminated-result)
    HASH_ADD_KEYPTR(hh, lines->entries, entry->key, (unsigned)length, entry);
    if (!entry->hh.tbl) {
        free(entry);
        return NULL;
    }
    LL_PREPEND(*(line->callee ? &line->callee->callers : &lines->first), &entry->line);
    return &entry->line;
}

static struct line *find_or_add(struct lines *lines, const struct line *line)
{
    char *key = key_of(line);
    if (!key)
        return NULL;
    struct line_entry *entry = NULL;
    HASH_FIND(hh, lines->entries, key, (unsigned)strlen(key), entry);
    struct line *found = entry ? &entry->line : add_line(lines, line, key);
    free(key);
    return found;
}

static void count_in(struct line *line, const struct sample *sample, const char *library)
{
    for (size_t i = 0; i < MEASURE_COUNT; i++)
        line->values[i] += sample->values[i];
    for (size_t i = 0; i < HISTORY_LIMIT; i++)
        line->history[i] += sample->history[i];
    if (strcmp(line->library, library) != 0)
        line->library = "";
}

static struct line *add_sample(struct lines *lines, const struct sample *sample,
                               const struct own_lines *own)
{
    struct line *line = NULL;
    for (size_t i = 0; i < own->count; i++) {
        line = find_or_add(lines, &(struct line){.location = own->locations[i],
                                                 .callee = line,
                                                 .sample = sample,
                                                 .library = own->library});
        if (!line)
            break;
        count_in(line, sample, own->library);
    }
    return line;
}

bool lines_group(struct lines *lines, const struct profile *profile,
                 const struct resolved_stack *stacks)
{
    *lines = (struct lines){.profile = profile,
                            .of_sample = calloc(profile->count + 1, sizeof(struct line *))};
    for (size_t i = 0; lines->of_sample && i < profile->count; i++) {
        struct own_lines own = own_lines_of(&stacks[i]);
        lines->of_sample[i] = add_sample(lines, &profile->samples[i], &own);
        if (!lines->of_sample[i])
            return false;
    }
    return lines->of_sample != NULL;
}

void lines_clear(struct lines *lines)
{
    HASH_FREE_ALL(lines->entries);
    free(lines->of_sample);
}

/* Equal weights are in the order in which the program first came to them. */
static int compare_heaviest_first(const struct line *a, const struct line *b)
{
    if (a->weight != b->weight)
        return a->weight > b->weight ? -1 : 1;
    return (a->sample > b->sample) - (a->sample < b->sample);
}

static void sort(struct line **list)
{
    LL_SORT(*list, compare_heaviest_first); // NOLINT(clang-analyzer-core.NullDereference)
}

uint64_t lines_weigh(struct lines *lines, sample_weight *weight_of, const void *data)
{
    const struct profile *profile = lines->profile;
    uint64_t total = 0;
    for (struct line_entry *entry = lines->entries; entry; entry = entry->hh.next) {
        entry->line.weight = 0;
        entry->line.heaviest = (size_t)(entry->line.sample - profile->samples);
    }
    for (size_t i = 0; i < profile->count; i++) {
        uint64_t weight = weight_of(profile, i, data);
        total += weight;
        for (struct line *line = lines->of_sample[i]; line && weight; line = line->callee) {
            line->weight += weight;
            if (weight > weight_of(profile, line->heaviest, data))
                line->heaviest = i;
        }
    }
    sort(&lines->first);
    for (struct line_entry *entry = lines->entries; entry; entry = entry->hh.next)
        sort(&entry->line.callers);
    return total;
}

struct choice {
    enum measure measure;
    size_t space;
};

static uint64_t chosen_value(const struct profile *profile, size_t number, const void *data)
{
    const struct choice *choice = data;
    const struct sample *sample = &profile->samples[number];
    bool is_chosen = choice->space == EVERY_SPACE || sample_is_in(sample, choice->space);
    return is_chosen ? sample->values[choice->measure] : 0;
}

uint64_t lines_weigh_by(struct lines *lines, enum measure measure, size_t space)
{
    return lines_weigh(lines, chosen_value, &(struct choice){.measure = measure, .space = space});
}

bool line_has_sample(const struct lines *lines, const struct line *line, size_t sample)
{
    const struct line *at = lines->of_sample[sample];
    while (at && at != line)
        at = at->callee;
    return at != NULL;
}

const struct line *line_sole_caller(const struct line *line)
{
    return line->callers && line->callers->weight == line->weight ? line->callers : NULL;
}

const struct line *line_last_sole_caller(const struct line *line)
{
    while (line_sole_caller(line))
        line = line_sole_caller(line);
    return line;
}

struct sentence line_location_text(const struct cached_location *location)
{
    struct sentence text = {.chars = "(other stacks)"};
    if (!location)
        return text;
    const char *parameters = strrchr(location->name, '(');
    long length =
        parameters && parameters > location->name ? parameters - location->name : NAME_SHOWN;
    int end = snprintf(text.chars, sizeof text.chars, "%.*s", (int)MIN(length, NAME_SHOWN),
                       location->name);
    if (location->file)
        snprintf(text.chars + end, sizeof text.chars - (size_t)end, " %.*s:%d", NAME_SHOWN,
                 basename(location->file), location->line);
    return text;
}

static struct sentence text_of(const struct own_lines *own)
{
    struct sentence text = {.chars = ""};
    for (size_t i = 0; i < own->count; i++)
        sentence_append(&text, "%s%s", i ? " < " : "", line_location_text(own->locations[i]).chars);
    if (*own->library)
        sentence_append(&text, " [%s]", own->library);
    return text;
}

struct sentence line_text(const struct line *inner, const struct line *outer)
{
    struct own_lines own = {.library = inner && *inner->library ? "" : outer->library};
    for (const struct line *at = outer; at != inner; at = at->callee)
        own.count++;
    size_t position = own.count;
    for (const struct line *at = outer; at != inner; at = at->callee)
        own.locations[--position] = at->location;
    return text_of(&own);
}

struct sentence line_text_of_stack(const struct resolved_stack *stack)
{
    struct own_lines own = own_lines_of(stack);
    own.count = MIN(own.count, 2);
    return text_of(&own);
}
