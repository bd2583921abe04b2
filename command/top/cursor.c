#include "command/top/cursor.h"

#include "command/top/terminal.h"
#include "pool/budget.h"

#include <sys/param.h>

/* Without its row the cursor stays in place. Rows can share a key, so its own is tried first. */
static size_t find_row(const struct table *table, size_t earlier, uint64_t key)
{
    if (earlier < table->count && table->rows[earlier].key == key)
        return earlier;
    for (size_t i = 0; i < table->count; i++)
        if (table->rows[i].key == key)
            return i;
    return MIN(earlier, size_less(table->count, 1));
}

void cursor_follow(struct cursor *cursor, const struct table *table, const struct view *view)
{
    cursor->row = find_row(table, cursor->row, view->selected);
    cursor->top = MAX(cursor->top, size_less(cursor->row + 1, cursor->height));
    cursor->top = MIN(cursor->top, MIN(cursor->row, size_less(table->count, cursor->height)));
}

static size_t row_after(const struct cursor *cursor, int key)
{
    switch (key) {
    case KEY_UP:
    case 'k':
        return size_less(cursor->row, 1);
    case KEY_DOWN:
    case 'j':
        return cursor->row + 1;
    case KEY_PPAGE:
        return size_less(cursor->row, cursor->height);
    case KEY_NPAGE:
        return cursor->row + cursor->height;
    case KEY_HOME:
        return 0;
    case KEY_END:
        return SIZE_MAX;
    default:
        return cursor->row;
    }
}

/* A frame's row goes with its stack, so the selection moves to the line. */
static void expand(struct view *view, const struct row *row, bool is_expanded)
{
    if (!row->expands)
        return;
    view_set_expanded(view, row->expands, is_expanded);
    if (!is_expanded)
        view->selected = row->expands;
}

void cursor_press(struct cursor *cursor, const struct table *table, struct view *view, int key)
{
    if (key == 's')
        view->order = (view->order + 1) % ORDER_COUNT;
    if (table->count == 0)
        return;
    cursor->row = MIN(row_after(cursor, key), table->count - 1);
    const struct row *row = &table->rows[cursor->row];
    view->selected = row->key;
    if (key == '\n' || key == ' ')
        expand(view, row, !view_is_expanded(view, row->expands));
    else if (key == KEY_RIGHT || key == KEY_LEFT)
        expand(view, row, key == KEY_RIGHT);
}
