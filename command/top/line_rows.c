#include "command/top/line_rows.h"

#include <string.h>

/* The further lines of a list share a row, so that one process leaves room for the others. */
enum { LINES_SHOWN = 5 };

static bool is_chosen(const struct view *view, const struct node *node) // NOLINT(misc-no-recursion)
{
    for (const struct node *child = node->first; child; child = child->next)
        if (is_chosen(view, child))
            return true;
    return node->key == view->selected || view_is_expanded(view, node->key);
}

static void add_stack(struct table *table, const struct node *line, unsigned depth)
{
    uint64_t key = line->key;
    for (const char *frame = line->stack; *frame; frame += strlen(frame) + 1) {
        key = node_key(key, frame);
        struct row row = {.key = key, .expands = line->key, .style = FAINT, .depth = depth};
        sentence_append(table_add(table, &row), "| %s", frame);
    }
}

static void add_line(struct table *table, const struct view *view, // NOLINT(misc-no-recursion)
                     const struct node *line, unsigned depth)
{
    struct row row = {.key = line->key,
                      .expands = line->key,
                      .style = line->keeps_rising ? STRONG : PLAIN,
                      .depth = depth,
                      .held = text_size(line->bytes),
                      .rate = line->rate,
                      .keeps_rising = line->keeps_rising};
    sentence_append(table_add(table, &row), "%s", line->text);
    if (view_is_expanded(view, line->key))
        add_stack(table, line, depth + 1);
    line_rows_add(table, view, line, depth + 1);
}

/* `position` counts the lines of the list that hold memory. */
static bool belongs_to_rest(const struct node *line, size_t *position)
{
    return line->bytes > 0 && ++*position > LINES_SHOWN && !line->has_rise;
}

struct rest {
    size_t count;
    uint64_t bytes;
    double rate;
};

static void add_rest(struct table *table, struct rest rest, uint64_t key, unsigned depth)
{
    struct row row = {.key = key,
                      .expands = key,
                      .depth = depth,
                      .held = text_size(rest.bytes),
                      .rate = rest.rate};
    sentence_append(table_add(table, &row), "in %s", text_count(rest.count, "other line").chars);
}

static void add_expanded_rest(struct table *table, // NOLINT(misc-no-recursion)
                              const struct view *view, const struct node *parent, unsigned depth)
{
    size_t position = 0;
    for (const struct node *line = parent->first; line; line = line->next)
        if (belongs_to_rest(line, &position))
            add_line(table, view, line, depth);
}

/* A line that the user has chosen keeps its row when it shrinks. */
void line_rows_add(struct table *table, const struct view *view, // NOLINT(misc-no-recursion)
                   const struct node *parent, unsigned depth)
{
    uint64_t rest_key = node_key(parent->key, "other lines");
    bool is_rest_expanded = view_is_expanded(view, rest_key);
    struct rest rest = {0};
    size_t position = 0;
    for (const struct node *line = parent->first; line; line = line->next) {
        bool is_in_rest = belongs_to_rest(line, &position);
        bool has_row = line->bytes > 0 && !is_in_rest;
        if (has_row || (is_chosen(view, line) && !(is_in_rest && is_rest_expanded)))
            add_line(table, view, line, depth);
        else if (is_in_rest)
            rest = (struct rest){.count = rest.count + 1,
                                 .bytes = rest.bytes + line->bytes,
                                 .rate = rest.rate + line->rate};
    }
    if (rest.count > 0)
        add_rest(table, rest, rest_key, depth);
    if (is_rest_expanded)
        add_expanded_rest(table, view, parent, depth + 1);
}
