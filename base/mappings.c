#include "base/mappings.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* What follows the addresses in such a mapping's line: its rights, offset, device and inode. */
#define ANONYMOUS " rw-p 00000000 00:00 0 "

/* The lines are in order of address. */
bool mappings_are_anonymous(const void *start, size_t size)
{
    FILE *maps = fopen("/proc/self/maps", "rec"); /* closed on exec, and no cancellation point */
    if (!maps)
        return false;
    uintptr_t covered = (uintptr_t)start;
    char *line = NULL;
    for (size_t room = 0; covered - (uintptr_t)start < size && getline(&line, &room, maps) > 0;) {
        char *rest = NULL;
        uintptr_t from = strtoul(line, &rest, 16);
        uintptr_t to = strtoul(rest + 1, &rest, 16);
        if (to <= covered)
            continue;
        if (from > covered || strncmp(rest, ANONYMOUS, strlen(ANONYMOUS)) != 0)
            break;
        covered = to;
    }
    free(line);
    fclose(maps);
    return covered - (uintptr_t)start >= size;
}
