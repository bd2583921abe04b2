/* The lines of a profile that hold memory, as nodes. */
#pragma once

#include "command/top/node.h"
#include "report/analysis/resolved_profile.h"

/*
 * Gives a process's node its lines in one space, and their rate. A line that held memory only
 * recently is among them, so that a selected line outlasts its temporary buffers.
 */
void line_nodes_add(struct node *process, struct resolved_profile *resolved, size_t space);
