/*
 * What each sample held at the fullest instant of each interval, and of the whole run. A new
 * instant touches no sample. Each takes its share just before it next changes, or is read, so an
 * event costs the same however many samples there are.
 */
#pragma once

#include "report/record/format.h"

/* Changes a sample's live bytes and blocks. `sign` is 1 or -1. */
void moments_change(struct moments *moments, struct sample_record *sample, uint64_t time,
                    size_t size, ptrdiff_t sign);

/* Brings the sample's history, PEAK_BYTES and PEAK_BLOCKS up to date. */
void moments_share(const struct moments *moments, struct sample_record *sample);
