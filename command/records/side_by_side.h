/* One page for the profiles of several processes. */
#pragma once

#include "report/render/files.h"

enum { SIDE_BY_SIDE_LIMIT = 64 };

/*
 * Writes PREFIX.html, with the profiles in the order of their ranks. Prints the text of each first,
 * unless `text` is NULL. False after a message.
 */
bool side_by_side_write(const struct profile *profiles, size_t count, profile_text *text,
                        const char *prefix);
