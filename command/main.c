/* The gpupool command. */
#include "command/replay.h"
#include "report/log.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define USAGE                                                                             \
    "Usage: gpupool replay TRACE\n"                                                       \
    "Shows what the pool would do with a trace under the GPUPOOL_* settings, without a\n" \
    "GPU. TRACE is a file that GPUPOOL_TRACE wrote, or - for standard input.\n"

enum { EXIT_USAGE = 2 };

static double mebibytes(size_t bytes)
{
    return (double)bytes / (1 << 20);
}

static void print_account(const struct account *account)
{
    const struct stats *stats = &account->stats;
    uint64_t calls = stats->allocations + stats->frees;
    uint64_t driver_calls = stats->driver_allocations + stats->driver_frees;
    printf("%-9s %12" PRIu64 " %12" PRIu64 " %7.2f%% %14.1f %14.1f\n",
           text_memory(account->device).chars, calls, driver_calls,
           100 * (double)driver_calls / (double)calls, mebibytes(account->budget.peak_used),
           mebibytes(account->budget.peak_held));
}

static void print_table(const struct replay *replay)
{
    printf("%-9s %12s %12s %8s %14s %14s\n", "memory", "calls", "driver calls", "share",
           "stock peak MiB", "pool peak MiB");
    for (size_t i = 0; i < ACCOUNT_COUNT; i++)
        if (replay->accounts[i].stats.allocations > 0)
            print_account(&replay->accounts[i]);
}

static int replay_file(const char *path)
{
    static struct replay replay;
    struct trace_reader reader = {.file = strcmp(path, "-") == 0 ? stdin : fopen(path, "re"),
                                  .name = path};
    if (!reader.file) {
        log_to_stderr("cannot read %s: %s", path, strerror(errno));
        return EXIT_FAILURE;
    }
    bool replayed = replay_run(&replay, &reader);
    fclose(reader.file);
    if (!replayed)
        return EXIT_FAILURE;
    print_table(&replay);
    if (fflush(stdout) == 0)
        return EXIT_SUCCESS;
    log_to_stderr("cannot write the result: %s", strerror(errno));
    return EXIT_FAILURE;
}

int main(int argc, char **argv)
{
    if (argc > 1 && parse_word(argv[argc - 1], "--help|-h") >= 0)
        return fputs(USAGE, stdout) < 0;
    if (argc != 3 || strcmp(argv[1], "replay") != 0) {
        fputs(USAGE, stderr);
        return EXIT_USAGE;
    }
    options_read(&settings, environ, log_to_stderr);
    return replay_file(argv[2]);
}
