/* The selected row of the table, the part of the table that is on the screen, and their keys. */
#pragma once

#include "command/top/table.h"
#include "command/top/view.h"

struct cursor {
    size_t row, top;
    size_t height; /* the number of rows that fit */
};

/* Finds the selected row in a new table, and scrolls to it. */
void cursor_follow(struct cursor *cursor, const struct table *table, const struct view *view);

/* Changes the view as the key asks. The table must then be made again. */
void cursor_press(struct cursor *cursor, const struct table *table, struct view *view, int key);
