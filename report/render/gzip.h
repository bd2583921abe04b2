/* gzip's format without its compression, since the library may need nothing but glibc. */
#pragma once

#include <stdio.h>

void gzip_write(FILE *stream, const void *data, size_t size);
