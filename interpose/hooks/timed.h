/* The hooks that start the driver or wait for it, which `gpupool compare` times. */
#pragma once

#include <stdbool.h>

/*
 * cuInit is not exported, because loaders of the driver define a cuInit of their own, which fills
 * their tables and must not be replaced. Under compare alone, a lookup of it gives a timed one.
 */
bool timed_stands_in_for(const char *name);

/* What to give the program for the cuInit that it has found at `address`. */
void *timed_init_for(void *address);
