/* These files are the library's own, from the same build: each line has one key and its value. */
#include "command/programs/tally.h"

#include "pool/account.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* `kind` is that of the statistics that the line is in. */
static void add_member(struct tally *tally, const char *key, const char *value,
                       enum memory_kind *kind)
{
    uint64_t number = strtoull(value, NULL, 10);
    if (strcmp(key, "memory") == 0)
        *kind = strstr(value, "pinned") ? MEMORY_PINNED : MEMORY_DEVICE;
    else if (parse_word(key, "allocations|frees") >= 0)
        tally->calls += number;
    else if (parse_word(key, "driver_allocations|driver_frees") >= 0)
        tally->driver_calls += number;
    else if (strcmp(key, "driver_nanoseconds") == 0)
        tally->driver_nanoseconds += number;
    else if (strcmp(key, "peak_stock_bytes") == 0)
        tally->peak_stock[*kind] += number;
    else if (strcmp(key, "peak_held_bytes") == 0)
        tally->peak_held[*kind] += number;
    else if (strcmp(key, "misuse_count") == 0)
        tally->misuses += number;
    else if (strcmp(key, "advice") == 0)
        sscanf(value, "\"%255[^\"]", tally->advice);
}

static void add_report(struct tally *tally, FILE *file)
{
    enum memory_kind kind = MEMORY_DEVICE;
    char *line = NULL;
    for (size_t capacity = 0; getline(&line, &capacity, file) > 0;) {
        char key[64];
        int value = 0;
        if (sscanf(line, " \"%63[a-z_]\": %n", key, &value) == 1 && value > 0)
            add_member(tally, key, line + value, &kind);
    }
    free(line);
    tally->processes++;
}

struct tally tally_folder(const char *folder)
{
    struct tally tally = {0};
    DIR *entries = opendir(folder);
    for (const struct dirent *entry = NULL; entries && (entry = readdir(entries));) {
        char path[2 * PATH_MAX];
        snprintf(path, sizeof path, "%s/%s", folder, entry->d_name);
        FILE *file = strcmp(strrchr(path, '.') ?: "", ".json") == 0 ? fopen(path, "re") : NULL;
        if (file) {
            add_report(&tally, file);
            fclose(file);
        }
    }
    if (entries)
        closedir(entries);
    return tally;
}
