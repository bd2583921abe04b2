#include "command/programs/tally.h"

#include <dirent.h>
#include <stdio.h>

static void add_kind(struct kind_totals *sum, const struct kind_totals *kind)
{
    for (size_t direction = 0; direction < DIRECTION_COUNT; direction++) {
        sum->calls[direction] += kind->calls[direction];
        sum->nanoseconds[direction] += kind->nanoseconds[direction];
    }
    sum->hits += kind->hits;
    sum->too_small += kind->too_small;
    sum->too_large += kind->too_large;
    sum->peak_stock += kind->peak_stock;
    sum->peak_held += kind->peak_held;
}

static void add_copies(struct copy_stats *sum, const struct copy_stats *copies)
{
    for (size_t direction = 0; direction < COPY_DIRECTION_COUNT; direction++)
        for (size_t route = 0; route < ROUTE_COUNT; route++)
            copy_figures_add(&sum->of[direction][route], copies->of[direction][route]);
}

static void add_process(struct tally *tally, const struct process_totals *totals)
{
    struct process_totals *sum = &tally->sum;
    for (size_t kind = 0; kind < ALL_KIND_COUNT; kind++) {
        add_kind(&sum->kinds[kind], &totals->kinds[kind]);
        add_kind(&tally->all_kinds, &totals->kinds[kind]);
    }
    add_copies(&sum->copies, &totals->copies);
    for (size_t activity = 0; activity < ACTIVITY_COUNT; activity++)
        sum->activities[activity] += totals->activities[activity];
    sum->misuses += totals->misuses;
    if (*totals->advice)
        snprintf(sum->advice, sizeof sum->advice, "%s", totals->advice);
    if (*totals->suggestion)
        snprintf(sum->suggestion, sizeof sum->suggestion, "%s", totals->suggestion);
    tally->processes++;
}

/* A program may start another release's gpupool, whose totals have another size. */
static void add_file(struct tally *tally, const char *path)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return;
    struct process_totals totals;
    if (fread(&totals, sizeof totals, 1, file) == 1 && getc(file) == EOF)
        add_process(tally, &totals);
    fclose(file);
}

struct tally tally_folder(const char *folder)
{
    struct tally tally = {0};
    DIR *entries = opendir(folder);
    for (const struct dirent *entry = NULL; entries && (entry = readdir(entries));) {
        char path[2 * PATH_MAX];
        snprintf(path, sizeof path, "%s/%s", folder, entry->d_name);
        add_file(&tally, path);
    }
    if (entries)
        closedir(entries);
    return tally;
}
