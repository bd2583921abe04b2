#include "report/render/summary.h"

#include "report/io/log.h"

#include <stdio.h>
#include <string.h>
#include <sys/param.h>

enum { MAIN_ROWS = 5, OTHER_ROWS = 3, CALLER_ROWS = 3 };

/* A caller gets a row if it has at least this part of the list's total. */
enum { LEAST_CALLER_PART = 50 };

/* The heaviest lines, as they were last weighed. */
struct list {
    summary_printer *print;
    struct text (*text)(uint64_t);
    size_t most_rows;
    uint64_t total;
    int label_width;
};

/* What a row says between its figure and its line. */
static struct sentence label_of(const struct line *line)
{
    struct sentence label = {.chars = ""};
    sentence_append(&label, "%s", resolved_profile_memory_of(line->sample).chars);
    if (line->sample->is_copy)
        sentence_append(&label, " of %s in %s", text_size(line->values[COPIED_BYTES]).chars,
                        text_count(line->values[COPIES], "call").chars);
    return label;
}

static size_t count_with_weight(const struct line *line)
{
    size_t count = 0;
    for (; line && line->weight > 0; line = line->next)
        count++;
    return count;
}

static bool deserves_row(const struct list *list, const struct line *caller)
{
    return caller && caller->weight > 0 && caller->weight >= list->total / LEAST_CALLER_PART;
}

static void print_caller(const struct list *list, uint64_t weight, const char *text)
{
    list->print("%*s%11s < %s", 13 + list->label_width, "", list->text(weight).chars, text);
}

static void print_callers(const struct list *list, const struct line *line)
{
    uint64_t rest = line->weight;
    const struct line *caller = line->callers;
    for (size_t rows = 0; rows < CALLER_ROWS && deserves_row(list, caller); rows++) {
        print_caller(list, caller->weight, line_text(line, caller).chars);
        rest -= caller->weight;
        caller = caller->next;
    }
    size_t others = count_with_weight(caller);
    if (others == 1 && caller->weight == rest)
        print_caller(list, rest, line_text(line, caller).chars);
    else if (rest > 0)
        print_caller(list, rest, others ? text_count(others, "other caller").chars : "no caller");
}

/* A line is named with its caller, or as far out as the line where its callers part. */
static void print_line(const struct list *list, const struct line *line)
{
    const struct line *last = line_last_sole_caller(line);
    bool parts = deserves_row(list, last->callers);
    if (!parts)
        last = line_sole_caller(line) ?: line;
    list->print("%11s  %-*s  %s", list->text(line->weight).chars, list->label_width,
                label_of(line).chars, line_text(NULL, last).chars);
    if (parts)
        print_callers(list, last);
}

static void print_list(struct list list, const struct lines *lines)
{
    size_t count = count_with_weight(lines->first);
    size_t shown = count > list.most_rows + 1 ? list.most_rows : count;
    const struct line *line = lines->first;
    for (size_t i = 0; i < shown; i++, line = line->next)
        list.label_width = MAX(list.label_width, (int)strlen(label_of(line).chars));
    uint64_t rest = list.total;
    line = lines->first;
    for (size_t i = 0; i < shown; i++, line = line->next) {
        print_line(&list, line);
        rest -= line->weight;
    }
    if (shown < count)
        list.print("%11s  in %s", list.text(rest).chars,
                   text_count(count - shown, "other line").chars);
}

static void print_measure(struct list list, struct lines *lines, const char *title,
                          enum measure measure, size_t space)
{
    list.total = lines_weigh_by(lines, measure, space);
    list.print("%s: %s", title, list.total ? list.text(list.total).chars : "none");
    print_list(list, lines);
}

static void print_peak(struct resolved_profile *resolved, size_t number, summary_printer *print)
{
    const struct space *space = resolved->profile->spaces[number];
    struct sentence unexplained = resolved_profile_unexplained(resolved, number);
    print("%s peaked at %s after %s.%s%s", resolved_profile_space_name(number).chars,
          text_size(space->peak_bytes).chars, text_duration(space->peak_time).chars,
          *unexplained.chars ? " " : "", unexplained.chars);
    print_list((struct list){.print = print,
                             .text = text_size,
                             .most_rows = MAIN_ROWS,
                             .total = lines_weigh_by(&resolved->lines, PEAK_BYTES, number)},
               &resolved->lines);
}

static void print_left(struct resolved_profile *resolved, size_t space, summary_printer *print)
{
    static const char *const titles[ENDING_COUNT] = {[ENDING_NONE] = "Live now",
                                                     [ENDING_EXIT] = "Left at exit",
                                                     [ENDING_ABRUPT] = "Live at the end"};
    struct sentence title = {.chars = ""};
    sentence_append(&title, "%s on %s", titles[resolved->profile->record->ending],
                    resolved_profile_space_in_text(space).chars);
    print_measure((struct list){.print = print, .text = text_size, .most_rows = OTHER_ROWS},
                  &resolved->lines, title.chars, LEFT_BYTES, space);
}

static void print_calls(struct lines *lines, summary_printer *print)
{
    struct list counts = {.print = print, .text = text_number, .most_rows = OTHER_ROWS};
    struct list times = {.print = print, .text = text_duration, .most_rows = OTHER_ROWS};
    print_measure(counts, lines, "Allocations", ALLOCATIONS, EVERY_SPACE);
    print_measure(counts, lines, "Short-lived ones", SHORT_LIVED, EVERY_SPACE);
    print_measure(times, lines, "Time in allocations", CALL_TIME, EVERY_SPACE);
    times.most_rows = MAIN_ROWS;
    if (lines_weigh_by(lines, COPIES, EVERY_SPACE) > 0)
        print_measure(times, lines, "Time in copies", COPY_TIME, EVERY_SPACE);
}

static uint64_t held_at_failure(const struct profile *profile, size_t sample, const void *failure)
{
    (void)profile;
    return ((const struct failure *)failure)->held[sample];
}

void summary_print_failure(struct resolved_profile *resolved, summary_printer *print)
{
    const struct profile *profile = resolved->profile;
    if (profile->failure_count == 0)
        return;
    const struct failure *failure = &profile->failures[profile->failure_count - 1];
    uint64_t total = lines_weigh(&resolved->lines, held_at_failure, failure);
    print("out of memory: %s, with %s live", resolved_profile_failure(resolved, failure).chars,
          text_size(total).chars);
    print_list(
        (struct list){.print = print, .text = text_size, .most_rows = MAIN_ROWS, .total = total},
        &resolved->lines);
}

static void print_growths(const struct resolved_profile *resolved, summary_printer *print)
{
    const struct growths *growths = &resolved->growths;
    for (size_t i = 0; i < growths->count; i++)
        print("Growing: %s", resolved_profile_growth(resolved, &growths->items[i]).chars);
    if (growths->unlisted > 0)
        print("Growing: %s, more slowly.", text_count(growths->unlisted, "other line").chars);
}

void summary_print_heading(const struct profile *profile, summary_printer *print)
{
    static const char *const endings[ENDING_COUNT] = {
        [ENDING_NONE] = "which was still running at that point",
        [ENDING_EXIT] = "which exited",
        [ENDING_ABRUPT] = "which ended without its exit handlers"};
    const struct record *record = profile->record;
    print("Profile of %s of %s, %s:", text_duration(record->duration).chars,
          resolved_profile_process_name(&profile->process).chars, endings[record->ending]);
}

void summary_print(struct resolved_profile *resolved, summary_printer *print)
{
    const struct profile *profile = resolved->profile;
    print_growths(resolved, print);
    summary_print_failure(resolved, print);
    for (size_t i = 0; i < SPACE_COUNT; i++)
        if (profile->spaces[i])
            print_peak(resolved, i, print);
    for (size_t i = 0; i < SPACE_COUNT; i++)
        if (profile->spaces[i])
            print_left(resolved, i, print);
    print_calls(&resolved->lines, print);
    for (const char *const *note = resolved->notes; *note; note++)
        print("%s", *note);
}

/* A lone process that exits needs no heading. */
void summary_log(struct resolved_profile *resolved)
{
    const struct profile *profile = resolved->profile;
    if (settings.verbosity < VERBOSITY_STATS)
        return;
    if (profile->record->ending != ENDING_EXIT || profile->process.rank != NO_RANK)
        summary_print_heading(profile, log_warning);
    summary_print(resolved, log_warning);
}
