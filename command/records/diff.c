#include "command/records/diff.h"

#include "base/hash_table.h"
#include "command/common/command.h"
#include "command/common/print.h"
#include "report/analysis/resolved_profile.h"

#include <inttypes.h>
#include <sys/param.h>
#include <uthash.h>

enum { BEFORE, AFTER, SIDES };
enum { ROWS_SHOWN = 10 };

/* The two records may be of different builds or hosts, so lines are matched by their text. */
struct row {
    struct text memory;
    struct sentence line;
    uint64_t values[SIDES];
    UT_hash_handle hh;
};

enum { KEY_SIZE = offsetof(struct row, values) };

struct section {
    const char *title;
    enum measure measure;
    struct text (*text)(uint64_t);
};

static uint64_t distance(const uint64_t values[SIDES])
{
    return MAX(values[BEFORE], values[AFTER]) - MIN(values[BEFORE], values[AFTER]);
}

static int compare_most_changed_first(const struct row *a, const struct row *b)
{
    return (distance(a->values) < distance(b->values)) -
           (distance(a->values) > distance(b->values));
}

static struct row *row_for(struct row **rows, const struct resolved_profile *resolved,
                           size_t sample)
{
    struct row key = {0};
    snprintf(key.memory.chars, sizeof key.memory.chars, "%s",
             resolved_profile_memory_of(&resolved->profile->samples[sample]).chars);
    sentence_append(&key.line, "%s", line_text_of_stack(&resolved->stacks[sample]).chars);
    struct row *row = NULL;
    HASH_FIND(hh, *rows, &key, KEY_SIZE, row);
    if (!row) {
        row = memcpy(must(malloc(sizeof key)), &key, sizeof key);
        HASH_ADD(hh, *rows, memory, KEY_SIZE, row);
    }
    return row;
}

/* Returns the total. */
static uint64_t add_side(struct row **rows, const struct resolved_profile *resolved, size_t side,
                         enum measure measure, size_t space)
{
    uint64_t total = 0;
    for (size_t i = 0; i < resolved->profile->count; i++) {
        const struct sample *sample = &resolved->profile->samples[i];
        if (sample->values[measure] > 0 && (space == EVERY_SPACE || sample_is_in(sample, space))) {
            row_for(rows, resolved, i)->values[side] += sample->values[measure];
            total += sample->values[measure];
        }
    }
    return total;
}

static struct text text_change(const struct section *section, const uint64_t values[SIDES])
{
    struct text text = {.chars = "no change"};
    if (distance(values) > 0)
        snprintf(text.chars, sizeof text.chars, "%c%.60s",
                 values[AFTER] > values[BEFORE] ? '+' : '-', section->text(distance(values)).chars);
    return text;
}

static void print_rows(const struct section *section, const struct row *row)
{
    for (size_t i = 0; row && distance(row->values) > 0 && i < ROWS_SHOWN; i++, row = row->hh.next)
        print_line("%12s  %s  %s (%s to %s)", text_change(section, row->values).chars,
                   row->memory.chars, row->line.chars, section->text(row->values[BEFORE]).chars,
                   section->text(row->values[AFTER]).chars);
    uint64_t rest[SIDES] = {0};
    size_t count = 0;
    for (; row && distance(row->values) > 0; count++, row = row->hh.next)
        for (size_t side = 0; side < SIDES; side++)
            rest[side] += row->values[side];
    if (count > 0)
        print_line("%12s  in %s", text_change(section, rest).chars,
                   text_count(count, "other line").chars);
}

static void print_section(struct resolved_profile *const resolved[SIDES], struct section section,
                          size_t space)
{
    struct row *rows = NULL;
    uint64_t totals[SIDES];
    for (size_t side = 0; side < SIDES; side++)
        totals[side] = add_side(&rows, resolved[side], side, section.measure, space);
    if (rows)
        print_line("%s%s%s: %s to %s (%s)", section.title, space == EVERY_SPACE ? "" : " on ",
                   space == EVERY_SPACE ? "" : resolved_profile_space_in_text(space).chars,
                   section.text(totals[BEFORE]).chars, section.text(totals[AFTER]).chars,
                   text_change(&section, totals).chars);
    HASH_SORT(rows, compare_most_changed_first); // NOLINT(clang-analyzer-core.NullDereference)
    print_rows(&section, rows);
    HASH_FREE_ALL(rows);
}

static void print_sections(struct resolved_profile *const resolved[SIDES])
{
    static const struct section of_spaces[] = {
        {.title = "Live at the end", .measure = LEFT_BYTES, .text = text_size},
        {.title = "At the peak", .measure = PEAK_BYTES, .text = text_size},
    };
    static const struct section of_all[] = {
        {.title = "Allocations", .measure = ALLOCATIONS, .text = text_number},
        {.title = "Copied", .measure = COPIED_BYTES, .text = text_size},
    };
    for (size_t i = 0; i < sizeof of_spaces / sizeof *of_spaces; i++)
        for (size_t space = 0; space < SPACE_COUNT; space++)
            print_section(resolved, of_spaces[i], space);
    for (size_t i = 0; i < sizeof of_all / sizeof *of_all; i++)
        print_section(resolved, of_all[i], EVERY_SPACE);
}

void diff_print(const struct profile *before, const struct profile *after)
{
    struct frame_cache cache = {0};
    struct resolved_profile *resolved[SIDES] = {must(resolved_profile_open(before, &cache)),
                                                must(resolved_profile_open(after, &cache))};
    print_line(
        "From %s after %s to %s after %s:", resolved_profile_process_name(&before->process).chars,
        text_duration(before->record->duration).chars,
        resolved_profile_process_name(&after->process).chars,
        text_duration(after->record->duration).chars);
    print_sections(resolved);
    if (*resolved[AFTER]->changed_module.chars)
        print_line("%s", resolved[AFTER]->changed_module.chars);
    for (size_t side = 0; side < SIDES; side++)
        resolved_profile_close(resolved[side]);
    frame_cache_clear(&cache);
}
