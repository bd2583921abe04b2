#include "report/render/line_list.h"

#include <string.h>
#include <sys/param.h>

enum { CALLER_ROWS = 3 };

/* A caller gets a row if it has at least this part of the list's total. */
enum { LEAST_CALLER_PART = 50 };

/* What a row says between its figure and its line. */
static struct sentence label_of(const struct line *line)
{
    struct sentence label = {.chars = ""};
    sentence_append(&label, "%s", resolved_profile_memory_of(line->sample).chars);
    if (sample_is_copy(line->sample))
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

static bool deserves_row(const struct line_list *list, const struct line *caller)
{
    return caller && caller->weight > 0 && caller->weight >= list->total / LEAST_CALLER_PART;
}

static void print_caller(const struct line_list *list, uint64_t weight, const char *text)
{
    list->print("%*s%11s < %s", 13 + list->label_width, "", list->text(weight).chars, text);
}

static void print_callers(const struct line_list *list, const struct line *line)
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
static void print_line(const struct line_list *list, const struct line *line)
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

void line_list_print(struct line_list list, const struct lines *lines)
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
