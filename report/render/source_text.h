/* The text of the program's own lines, for the page. */
#pragma once

#include "report/symbols/frame_cache.h"

/*
 * The text of each location of the cache by its ID, or NULL for one that has none. A file that was
 * changed after `since`, on the real-time clock, gives none, as its lines may have moved. The
 * result is NULL if the host has no memory.
 */
char **source_text_read(const struct frame_cache *cache, uint64_t since);
void source_text_free(const struct frame_cache *cache, char **texts);
