/*
 * Comparing text. A line is steady if, with its varying words masked, every run without the pool
 * prints it equally often. Whatever those runs agree on must hold with the pool: the steady lines,
 * their order, and how many other lines there are.
 */
#pragma once

#include "command/outputs/copies.h"

/* If there is no difference, fills in all of the coverage but its bytes. */
struct difference lines_compare(const struct copies *copies, enum tolerance tolerance,
                                struct coverage *coverage);
