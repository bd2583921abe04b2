#include "report/render/summary.h"

#include "report/io/log.h"
#include "report/render/post_mortem_text.h"

static void print_measure(struct line_list list, struct lines *lines, const char *title,
                          enum measure measure, size_t space)
{
    list.total = lines_weigh_by(lines, measure, space);
    list.print("%s: %s", title, list.total ? list.text(list.total).chars : "none");
    line_list_print(list, lines);
}

static void print_peak(struct resolved_profile *resolved, size_t number, summary_printer *print)
{
    const struct space *space = resolved->profile->spaces[number];
    struct sentence unexplained = resolved_profile_unexplained(resolved, number);
    print("%s peaked at %s after %s.%s%s", resolved_profile_space_name(number).chars,
          text_size(space->peak_bytes).chars, text_duration(space->peak_time).chars,
          *unexplained.chars ? " " : "", unexplained.chars);
    line_list_print(
        (struct line_list){.print = print,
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
    print_measure((struct line_list){.print = print, .text = text_size, .most_rows = OTHER_ROWS},
                  &resolved->lines, title.chars, LEFT_BYTES, space);
}

static void print_calls(struct lines *lines, summary_printer *print)
{
    struct line_list counts = {.print = print, .text = text_number, .most_rows = OTHER_ROWS};
    struct line_list times = {.print = print, .text = text_duration, .most_rows = OTHER_ROWS};
    print_measure(counts, lines, "Allocations", ALLOCATIONS, EVERY_SPACE);
    print_measure(counts, lines, "Short-lived ones", SHORT_LIVED, EVERY_SPACE);
    print_measure(times, lines, "Time in allocations", CALL_TIME, EVERY_SPACE);
    times.most_rows = MAIN_ROWS;
    if (lines_weigh_by(lines, COPIES, EVERY_SPACE) > 0)
        print_measure(times, lines, "Time in copies", COPY_TIME, EVERY_SPACE);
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
    post_mortem_text_print(resolved, print);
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
