/*
 * A host may close a descriptor, and get its number back for a file of its own. So the library
 * writes to an inherited descriptor only while it leads to the file that it first did.
 */
#pragma once

#include <stdbool.h>
#include <sys/stat.h>

static inline bool is_same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* Records the files of the standard descriptors and of any in the settings, once for each. */
void descriptors_remember(void);

/* False if the descriptor was recorded, and was closed then or leads elsewhere now. */
bool descriptor_is_original(int number);

/* The descriptor that a path such as /dev/stderr or /proc/self/fd/7 stands for, or -1. */
int descriptor_named_by(const char *path);
