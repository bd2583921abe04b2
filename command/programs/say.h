/* A line of a verdict. A paragraph's further lines have an empty heading. */
#pragma once

#include <stdio.h>

#define SAY(heading, ...) (printf("%-12s", heading), printf(__VA_ARGS__), putchar('\n'))
