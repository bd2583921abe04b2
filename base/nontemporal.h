/*
 * Copying with stores that go round the CPU's caches. Such a store need not read the old contents
 * first, and a GPU reads the result faster from memory than from another core's cache.
 */
#pragma once

#include <stddef.h>

/* Where the processor has no such stores, this is memcpy(). */
void nontemporal_copy(char *to, const char *from, size_t size);

/* Orders the thread's copies so far before its later stores. */
void nontemporal_fence(void);
