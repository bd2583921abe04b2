/* The hooks that exist only so that `gpupool compare` can say where a program's time goes. */
#pragma once

#include <stdbool.h>

/*
 * cuInit is not exported, because loaders of the driver define a cuInit of their own, which fills
 * their tables and must not be replaced. Under compare alone, a lookup of it gives a timed one.
 */
bool timed_stands_in_for(const char *name);

/* What to give the program for the cuInit that it has found at `address`. */
void *timed_init_for(void *address);
