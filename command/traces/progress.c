#include "command/traces/progress.h"

#include "base/clock.h"

#include <inttypes.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

/* A terminal's line is overwritten, whereas a log keeps every line. */
#define TERMINAL_PERIOD (250 * MILLISECOND)
#define LOG_PERIOD (5 * SECOND)

#define ERASE_REST_OF_LINE "\033[K"

/* The times hold across passes, each of which may be shorter than a period. */
static uint64_t start_time, due_time;
static bool is_on_screen;

/* -1 if the file has no known size. */
static int percent_done(const struct progress *progress, FILE *file)
{
    struct stat status;
    if (fstat(fileno(file), &status) != 0 || !S_ISREG(status.st_mode) || status.st_size == 0)
        return -1;
    double share = MIN(1, (double)ftello(file) / (double)status.st_size);
    size_t passes = progress->passes_before + 1 + progress->passes_after;
    return (int)(100 * ((double)progress->passes_before + share) / (double)passes);
}

static void show(const struct progress *progress, FILE *file, uint64_t events, uint64_t elapsed)
{
    char done[32];
    int percent = percent_done(progress, file);
    if (percent >= 0)
        snprintf(done, sizeof done, "%d%%", percent);
    else
        snprintf(done, sizeof done, "%" PRIu64 " events", events);
    is_on_screen = isatty(STDERR_FILENO);
    fprintf(stderr, "gpupool: %s: %s after %" PRIu64 " s%s", progress->purpose, done,
            elapsed / SECOND, is_on_screen ? ERASE_REST_OF_LINE "\r" : "\n");
}

void progress_note(const struct progress *progress, FILE *file, uint64_t events)
{
    uint64_t now = clock_roughly();
    if (now < due_time)
        return;
    if (due_time)
        show(progress, file, events, now - start_time);
    else
        start_time = now;
    due_time = now + (isatty(STDERR_FILENO) ? TERMINAL_PERIOD : LOG_PERIOD);
}

void progress_clear(void)
{
    if (is_on_screen)
        fputs(ERASE_REST_OF_LINE, stderr);
    is_on_screen = false;
}
