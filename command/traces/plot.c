/* gpupool plot: reduces a trace to a few thousand numbers, which plot.py draws. */
#include "command/common/command.h"
#include "command/traces/python.h"
#include "command/traces/replayer.h"
#include "report/io/json.h"
#include "report/record/timeline.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

extern const char plot_script[];

/* Requests of up to 1 byte, up to 2, up to 4, and so on. */
enum { POWER_COUNT = 48 };

enum { IN_USE, HELD_RECORDED, HELD_REPLAYED, SERIES_COUNT };

struct picture {
    struct timeline timeline;
    uint64_t hits[POWER_COUNT], misses[POWER_COUNT];
};

struct plot {
    struct walk walk;
    struct replayer replayer;
    struct picture pictures[MEMORY_COUNT];
    uint64_t time; /* in nanoseconds if the trace has times, and otherwise in events */
};

static void note_levels(struct plot *plot, size_t account, size_t recorded)
{
    struct levels levels = {.of = {plot->walk.usage[account].requested, recorded,
                                   plot->replayer.accounts[account].budget.held}};
    timeline_add(&plot->pictures[account].timeline, plot->time, levels);
}

/* A reset, and the end of the trace, concern every memory. */
static void note_all_levels(struct plot *plot)
{
    for (size_t i = 0; i < MEMORY_COUNT; i++)
        if (plot->walk.usage[i].calls > 0)
            note_levels(plot, i, plot->pictures[i].timeline.now.of[HELD_RECORDED]);
}

static void advance_time(struct plot *plot)
{
    const struct trace_reader *reader = &plot->walk.reader;
    plot->time =
        trace_has(reader, COLUMN_TIME) ? reader->time - reader->first_time : plot->walk.events - 1;
}

static void note_event(struct plot *plot)
{
    const struct trace_row *row = &plot->walk.row;
    size_t account = memory_number(row->memory);
    const struct stats *stats = &plot->replayer.accounts[account].stats;
    uint64_t hits = stats->hits;
    replayer_event(&plot->replayer, &plot->walk);
    advance_time(plot);
    note_levels(plot, account, row->held);
    if (row->op == TRACE_RESET)
        note_all_levels(plot);
    if (row->op == TRACE_ALLOC) {
        struct picture *picture = &plot->pictures[account];
        int power = row->bytes > 1 ? 64 - __builtin_clzl(row->bytes - 1) : 0;
        (stats->hits > hits ? picture->hits : picture->misses)[power]++;
    }
}

static void put_counts(struct json *json, const char *key, const uint64_t counts[POWER_COUNT])
{
    json_open(json, key, '[');
    for (size_t i = 0; i < POWER_COUNT; i++)
        json_number(json, NULL, counts[i]);
    json_close(json, ']');
}

static void put_picture(struct json *json, struct memory memory, const struct picture *picture)
{
    static const char *const keys[SERIES_COUNT] = {"in_use", "recorded", "replayed"};
    json_open(json, NULL, '{');
    json_string(json, "name", text_memory(memory).chars);
    json_number(json, "step", (uint64_t)1 << picture->timeline.shift);
    for (size_t series = 0; series < SERIES_COUNT; series++) {
        json_open(json, keys[series], '[');
        for (size_t i = 0; i <= picture->timeline.last; i++)
            json_number(json, NULL, picture->timeline.peaks[i].of[series]);
        json_close(json, ']');
    }
    put_counts(json, "hits", picture->hits);
    put_counts(json, "misses", picture->misses);
    json_close(json, '}');
}

static void put_plot(struct json *json, const struct plot *plot)
{
    const struct trace_reader *reader = &plot->walk.reader;
    json_open(json, NULL, '{');
    json_string(json, "name", basename(reader->csv.name));
    json_boolean(json, "has_times", trace_has(reader, COLUMN_TIME));
    json_boolean(json, "has_held", trace_has(reader, COLUMN_HELD));
    json_open(json, "memories", '[');
    for (size_t i = 0; i < MEMORY_COUNT; i++)
        if (plot->walk.usage[i].calls > 0)
            put_picture(json, plot->replayer.accounts[i].memory, &plot->pictures[i]);
    json_close(json, ']');
    json_close(json, '}');
}

static bool describe(FILE *trace, const char *name, FILE *script_input)
{
    static struct plot plot;
    plot.walk =
        (struct walk){.reader = {.csv = {.file = trace, .name = name}, .wants_history = true},
                      .progress.purpose = "reading"};
    plot.replayer.settings = settings;
    while (walk_next(&plot.walk))
        note_event(&plot);
    note_all_levels(&plot);
    replayer_finish(&plot.replayer);
    if (!walk_finish(&plot.walk))
        return false;
    put_plot(&(struct json){.stream = script_input}, &plot);
    return true;
}

/* The script starts first, so that a missing matplotlib is known at once. NULL after a message. */
static FILE *start_script(const char *output, pid_t *python)
{
    const char *chosen = python_choose();
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) {
        log_to_stderr("cannot make a pipe: %s", strerror(errno));
        return NULL;
    }
    int error = python_start(chosen, plot_script, output, ends[0], python);
    close(ends[0]);
    if (error)
        log_to_stderr("plot needs python3 with matplotlib: %s", strerror(error));
    return error ? NULL : must(fdopen(ends[1], "w"));
}

int verb_plot(const struct arguments *arguments)
{
    if (!arguments->output) {
        log_to_stderr("plot needs a file to draw in, such as -o trace.png");
        return EXIT_USAGE;
    }
    signal(SIGCHLD, SIG_DFL);
    pid_t python = 0;
    FILE *trace = walk_open(arguments->operands[0]);
    FILE *script_input = trace ? start_script(arguments->output, &python) : NULL;
    if (!script_input)
        return EXIT_FAILURE;
    signal(SIGPIPE, SIG_IGN); /* a script that has ended has said why */
    replayer_read_settings();
    bool described = describe(trace, arguments->operands[0], script_input);
    fclose(script_input);
    int status = 0;
    waitpid(python, &status, 0);
    if (WIFSIGNALED(status))
        log_to_stderr("Python ended with signal %d", WTERMSIG(status));
    return described && status == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
