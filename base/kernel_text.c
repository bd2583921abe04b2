#include "base/kernel_text.h"

#include "base/prefix.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static size_t figure_after(const char *line, const char *key)
{
    if (!key || !starts_with(line, key))
        return NO_FIGURE;
    char *end = NULL;
    size_t figure = strtoul(line + strlen(key), &end, 10);
    return end == line + strlen(key) ? NO_FIGURE : figure;
}

/* The path is built on the heap, as the host may have made this thread's stack small. */
FILE *kernel_text_open(const char *folder, const char *name)
{
    char *path = NULL;
    if (asprintf(&path, "%s/%s", folder, name) < 0)
        return NULL;
    FILE *file = fopen(path, "rec");
    free(path);
    return file;
}

size_t kernel_text_sum(const char *folder, const char *name, const char *key, const char *other_key)
{
    int saved_errno = errno;
    FILE *file = kernel_text_open(folder, name);
    size_t sum = NO_FIGURE;
    char *line = NULL;
    for (size_t length = 0; file && getline(&line, &length, file) > 0;) {
        size_t figure = figure_after(line, key);
        if (figure == NO_FIGURE)
            figure = figure_after(line, other_key);
        if (figure != NO_FIGURE)
            sum = sum == NO_FIGURE ? figure : sum + figure;
    }
    free(line);
    if (file)
        fclose(file);
    errno = saved_errno;
    return sum;
}
