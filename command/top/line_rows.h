/* The rows of a process's lines, and of the stacks of those that are expanded. */
#pragma once

#include "command/top/table.h"
#include "command/top/view.h"

void line_rows_add(struct table *table, const struct view *view, const struct node *parent,
                   unsigned depth);
