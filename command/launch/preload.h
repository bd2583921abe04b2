/* Putting the library into LD_PRELOAD, for the programs that this process starts. */
#pragma once

#include <limits.h>
#include <stdbool.h>

/* The loader splits LD_PRELOAD at colons and spaces, and has no way to quote them. */
#define PRELOAD_SEPARATORS ": "

/* Finding and adding the library that belongs to this command are false after a message. */
bool preload_find_library(char found[PATH_MAX]);
bool preload_add(void);

/* Takes out any copy of the library, and keeps the rest. */
void preload_remove(void);

/* Whether a path is that of some release of the library. */
bool preload_is_gpupool(const char *path);
