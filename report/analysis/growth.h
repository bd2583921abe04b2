/* Telling the lines whose memory keeps rising from a warm-up, a steady loop or a buffer's cycle. */
#pragma once

#include "report/analysis/lines.h"

/* A zeroed one is no rise. */
struct rise {
    double rate;    /* in bytes a second */
    uint64_t bytes; /* the most that was held */
};

/*
 * How a history was rising at the end of its space's moments. A process that has ended may have
 * freed the memory on its way out.
 */
struct rise growth_measure(const struct space *space, const uint64_t *history, bool has_ended);

/* How a line was rising until an earlier time, at which it held `bytes`. */
struct rise growth_until(const struct space *space, const struct line *line, uint64_t time,
                         uint64_t bytes);

enum { GROWTH_LIMIT = 5 };

struct growths {
    size_t count;
    struct growth {
        const struct line *line;
        struct rise rise;
    } items[GROWTH_LIMIT];     /* the fastest first */
    size_t unlisted;           /* slower lines */
    double rates[SPACE_COUNT]; /* of all of a space's rising lines that can fill it */
};

/* No two of the lines share a sample. */
void growth_find(const struct lines *lines, struct growths *growths);
