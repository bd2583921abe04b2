/* Telling a text by its start. */
#pragma once

#include <stdbool.h>

/* This calls no library, as interpose/hooks/rebind.c runs before any is ready. */
static inline bool starts_with(const char *text, const char *prefix)
{
    while (*prefix && *text++ == *prefix)
        prefix++;
    return !*prefix;
}
