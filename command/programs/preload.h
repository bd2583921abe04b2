/* Putting the library into LD_PRELOAD, for the programs that this process starts. */
#pragma once

#include <stdbool.h>

/* Finds the library that belongs to this command. False, after a message, if it cannot. */
bool preload_add(void);

/* Takes out any copy of the library, and keeps the rest. */
void preload_remove(void);

/* Whether a path is that of some release of the library. */
bool preload_is_gpupool(const char *path);
