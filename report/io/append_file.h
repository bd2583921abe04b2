/*
 * A file that gets each line at once, so that none is lost to a kill, a crash or an exec. It stays
 * open: a pipe's reader would take a close for the end, and NFS writes through at each.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/stat.h>

/* The caller sets `pattern`, and zeroes the rest. One thread at a time. */
struct append_file {
    const char *pattern;
    bool has_begun;
    bool is_inherited; /* as /dev/stdout is; keeping a copy open could hold up its reader */
    int descriptor;
    struct stat file; /* as the last write left it */
};

/* The first write replaces the file. Returns NULL, or what is wrong. */
const char *append_file_write(struct append_file *appended, const char *text, size_t length);

/* Closes the file, also in the child of a fork. */
void append_file_close(struct append_file *appended);
