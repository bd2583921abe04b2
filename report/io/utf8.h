/* Names and paths are bytes, but JSON and pprof's format take only UTF-8. */
#pragma once

#include <stddef.h>

#define UTF8_REPLACEMENT "\xef\xbf\xbd"

/* The length of the valid character that starts here, or 0. */
size_t utf8_character_length(const unsigned char *text);

/* A copy for the caller to free, with UTF8_REPLACEMENT for each byte that is not valid; or NULL. */
char *utf8_repair(const char *text);
