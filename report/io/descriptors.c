#include "report/io/descriptors.h"

#include "config/options.h"
#include "config/path_pattern.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* The standard three; and three outputs, whose settings are read at load and at first use. */
enum { ORIGINAL_LIMIT = 3 + 2 * 3, LINK_LIMIT = 8 };

static struct original {
    int number;
    bool was_open;
    struct stat file;
} originals[ORIGINAL_LIMIT];
static _Atomic size_t original_count;

static const struct original *original_of(int number)
{
    for (size_t i = 0; i < original_count; i++)
        if (originals[i].number == number)
            return &originals[i];
    return NULL;
}

static void remember(int number)
{
    if (number < 0 || original_of(number) || original_count == ORIGINAL_LIMIT)
        return;
    struct original *original = &originals[original_count];
    original->number = number;
    original->was_open = fstat(number, &original->file) == 0;
    original_count++;
}

static void remember_if_named(const char *pattern)
{
    char *path = pattern[0] ? path_pattern_resolve(pattern) : NULL;
    if (path)
        remember(descriptor_named_by(path));
    free(path);
}

void descriptors_remember(void)
{
    int saved_errno = errno;
    for (int number = STDIN_FILENO; number <= STDERR_FILENO; number++)
        remember(number);
    remember_if_named(settings.log);
    remember_if_named(settings.trace);
    remember_if_named(settings.json);
    errno = saved_errno;
}

bool descriptor_is_original(int number)
{
    const struct original *original = original_of(number);
    struct stat now;
    return !original ||
           (original->was_open && fstat(number, &now) == 0 && is_same_file(&now, &original->file));
}

static int number_in(const char *path)
{
    char own[32];
    snprintf(own, sizeof own, "/proc/%d/fd/", getpid());
    const char *const folders[] = {"/dev/fd/", "/proc/self/fd/", "/proc/thread-self/fd/", own};
    for (size_t i = 0; i < sizeof folders / sizeof *folders; i++) {
        size_t length = strlen(folders[i]);
        char *end = NULL;
        long number = strncmp(path, folders[i], length) ? -1 : strtol(path + length, &end, 10);
        if (number >= 0 && !*end)
            return (int)number;
    }
    return -1;
}

/* /dev/stderr is a link to such a name, and a container's log file is often a link to that. */
int descriptor_named_by(const char *path)
{
    char targets[2][64];
    for (int links = 0; links < LINK_LIMIT && number_in(path) < 0; links++) {
        char *target = targets[links % 2];
        ssize_t length = readlink(path, target, sizeof *targets - 1);
        if (length <= 0 || *target != '/')
            return -1;
        target[length] = '\0';
        path = target;
    }
    return number_in(path);
}
