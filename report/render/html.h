/* A profile as one web page: the files of page/, around the figures as JSON. */
#pragma once

#include "report/render/resolved_profile.h"

#include <stdio.h>

/* Writes the page, as a callback of output_compose(). */
void html_write(FILE *stream, const void *resolved);
