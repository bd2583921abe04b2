/* gpupool replay. */
#include "command/common/command.h"
#include "command/traces/replayer.h"

#include <inttypes.h>
#include <string.h>

static int label_width(const struct replayer *replayer, const struct walk *walk)
{
    size_t width = strlen("device 10");
    for (size_t i = 0; i < MEMORY_COUNT; i++)
        if (walk->usage[i].calls > 0)
            width = MAX(width, strlen(text_memory(replayer->accounts[i].memory).chars));
    return (int)width;
}

static void print_table(const struct replayer *replayer, const struct walk *walk)
{
    int width = label_width(replayer, walk);
    printf("%-*s %12s %12s %8s %14s %14s\n", width, "memory", "calls", "driver calls", "share",
           "stock peak MiB", "pool peak MiB");
    for (size_t i = 0; i < MEMORY_COUNT; i++) {
        const struct usage *usage = &walk->usage[i];
        uint64_t driver_calls = replayer_driver_calls(replayer, i);
        if (usage->calls > 0)
            printf("%-*s %12" PRIu64 " %12" PRIu64 " %7.2f%% %14.1f %14.1f\n", width,
                   text_memory(replayer->accounts[i].memory).chars, usage->calls, driver_calls,
                   100 * (double)driver_calls / (double)usage->calls, mebibytes(usage->stock.peak),
                   mebibytes(replayer->footprints[i].peak));
    }
}

int verb_replay(const struct arguments *arguments)
{
    const char *path = arguments->operands[0];
    struct walk walk = {.reader.csv = {.file = walk_open(path), .name = path},
                        .progress.purpose = "replaying"};
    if (!walk.reader.csv.file)
        return EXIT_FAILURE;
    replayer_read_settings();
    struct replayer replayer = {.settings = settings};
    while (walk_next(&walk))
        replayer_event(&replayer, &walk);
    replayer_finish(&replayer);
    if (!walk_finish(&walk))
        return EXIT_FAILURE;
    print_table(&replayer, &walk);
    return EXIT_SUCCESS;
}
