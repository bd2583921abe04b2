/* Asks addr2line about a module's offsets, and reads its answers. In the workspace. */
#pragma once

#include "report/symbols/source_location.h"

/* So many offsets fit the smallest command line that Linux allows. */
enum { ADDR2LINE_BATCH = 4096 };

/* Sets answers[i], which starts as NULL, if the tool answers for offsets[i]. The caller frees it.
 */
void addr2line_ask(const char *path, const uintptr_t *offsets, size_t count, char **answers);

/* Takes the next place from an answer, which it cuts up; false at the end. */
bool addr2line_next_location(char **answer, struct source_location *location);
