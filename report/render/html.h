/* A profile as one web page: the files of page/, around the figures as JSON. */
#pragma once

#include "report/analysis/resolved_profile.h"

#include <stdio.h>

/* Writes the page of a list of profiles that ends with NULL, as a callback of output_compose(). */
void html_write(FILE *stream, const void *list);
