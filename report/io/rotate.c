#include "report/io/rotate.h"

#include "base/clock.h"
#include "config/path_pattern.h"
#include "report/io/descriptors.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* The start time's field in /proc/self/stat, counted from the end of the program's name. */
enum { START_FIELD = 20 };

/* On the clock of files' times, rounded up. The latest time there is, if it is not known. */
static uint64_t start_of_process(void)
{
    char text[512] = "";
    FILE *file = fopen("/proc/self/stat", "re");
    if (!file)
        return UINT64_MAX;
    const char *at = fread(text, 1, sizeof text - 1, file) > 0 ? strrchr(text, ')') : NULL;
    fclose(file);
    for (int field = 0; at && field < START_FIELD; field++)
        at = strchr(at + 1, ' ');
    if (!at)
        return UINT64_MAX;
    uint64_t since_boot = (strtoull(at, NULL, 10) + 1) * (SECOND / (uint64_t)sysconf(_SC_CLK_TCK));
    return clock_read(CLOCK_REALTIME) - clock_read(CLOCK_BOOTTIME) + since_boot;
}

static bool is_of_this_process(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_size > 0 &&
           nanoseconds_of(status.st_mtim) > start_of_process();
}

static char *unused_name(const char *path)
{
    char *name = NULL;
    for (unsigned number = 1; asprintf(&name, "%s.%u", path, number) >= 0; number++) {
        if (access(name, F_OK) != 0)
            return name;
        free(name);
    }
    return NULL;
}

char *rotate_if_recent(const char *pattern)
{
    char *given = path_pattern_resolve(pattern);
    char *path = given && descriptor_named_by(given) < 0 ? realpath(given, NULL) : NULL;
    char *name = path && is_of_this_process(path) ? unused_name(path) : NULL;
    if (name && rename(path, name) != 0) {
        free(name);
        name = NULL;
    }
    free(path);
    free(given);
    return name;
}
