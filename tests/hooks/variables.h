/* What variables.c exports. */
#pragma once

extern void *cuMemAlloc_v2, *cuMemFree_v2, *cuLaunchKernel;
extern const char *cuMemFreeHost;

void variables_load(void);
