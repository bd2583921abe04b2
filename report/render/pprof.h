/* A profile in pprof's format, which is the message Profile of its profile.proto. */
#pragma once

#include "report/analysis/resolved_profile.h"

#include <stdio.h>

/* Writes the gzipped message, as a callback of output_compose(). One thread at a time. */
void pprof_write(FILE *stream, const void *resolved);
