/*
 * What each sample held at the fullest instant of each interval, and of the whole run. A new
 * instant touches no sample. Each takes its share just before it next changes, or is read, so an
 * event costs the same however many samples there are.
 */
#pragma once

#include "report/record/format.h"

/*
 * The bytes in frameworks' caches. A framework holds the same memory through a whole step, so of
 * two instants with equal bytes, the one that has less in the caches is the fuller.
 */
struct cached_bytes {
    uint64_t now, at_newest, at_peak;
    bool peak_has_tensor; /* a tensor made the peak, so no block of it is still to be corrected */
};

/* Changes a sample's live bytes and blocks. `sign` is 1 or -1. */
void moments_change(struct moments *moments, struct cached_bytes *cached,
                    struct sample_record *sample, uint64_t time, size_t size, ptrdiff_t sign);

/* The block that was just allocated has turned out to be for a cache, and so was not in use. */
void moments_correct(struct moments *moments, struct cached_bytes *cached, uint64_t time,
                     size_t size);

/* Brings the sample's history, PEAK_BYTES and PEAK_BLOCKS up to date. */
void moments_share(const struct moments *moments, struct sample_record *sample);
