/* The gpupool command: its verbs, and its help. */
#include "command/arguments.h"
#include "include/gpupool.h"

#include <errno.h>
#include <stdio.h>

#define FIELD(name) offsetof(struct arguments, name)
#define ABOUT_TRACES \
    "TRACE is a file that --trace wrote, RMM's allocation log, or - for standard input.\n"

static const struct verb verbs[] = {
    {.name = "compare",
     .run = verb_compare,
     .takes = A_PROGRAM,
     .flags = {{.name = "--runs", .letter = 'n', .field = FIELD(runs)},
               {.name = "--file", .field = FIELD(files), .repeats = FILE_LIMIT}},
     .usage = "[--runs N] [--file PATH]... [SETTINGS] -- PROGRAM [ARGUMENTS]",
     .summary = "Times a program without and with the pool, and compares its output.",
     .details =
         "  -n, --runs N     Runs of each kind, after one to warm up: 2 to 100 (default 5).\n"
         "      --file PATH  Compares this file, which each run writes, besides standard "
         "output.\n"},
    {.name = "run",
     .run = verb_run,
     .takes = A_PROGRAM,
     .usage = "[SETTINGS] -- PROGRAM [ARGUMENTS]",
     .summary = "Runs a program with the pool.",
     .details = "The program takes over the process, with its input, signals and exit status.\n"},
    {.name = "check",
     .run = verb_check,
     .takes = A_PROGRAM,
     .usage = "[SETTINGS] -- PROGRAM [ARGUMENTS]",
     .summary = "Runs a program, and fails if it leaks or misuses CUDA memory.",
     .details =
         "It is run with --stacks=64 --quarantine=256M --guard=256 --fill=poison\n"
         "--exitcode=1, except where you have set those yourself. A fault in any of its\n"
         "processes counts. With --swept=fail, so does what it leaves to cudaDeviceReset.\n"},
    {.name = "profile",
     .run = verb_profile,
     .takes = A_PROGRAM,
     .flags = {{.name = "--output", .letter = 'o', .field = FIELD(output)}},
     .usage = "[-o PREFIX] [SETTINGS] -- PROGRAM [ARGUMENTS]",
     .summary = "Runs a program, and shows which of its lines hold its GPU memory.",
     .details = "  -o, --output PREFIX  Writes PREFIX.html for a browser and PREFIX.pb for pprof\n"
                "                       (default " PROFILE_USUAL_NAME ").\n"},
    {.name = "tune",
     .run = verb_tune,
     .takes = A_TRACE,
     .flags = {{.name = "--budget", .field = FIELD(budget)},
               {.name = "--pinned-budget", .field = FIELD(pinned_budget)}},
     .usage = "[--budget SIZE] [--pinned-budget SIZE] [SETTINGS] TRACE",
     .summary = "Finds settings for a trace, without a GPU.",
     .details = "  --budget SIZE         Most memory to hold on each GPU, in use and cached.\n"
                "  --pinned-budget SIZE  The same for pinned memory.\n" ABOUT_TRACES},
    {.name = "plot",
     .run = verb_plot,
     .takes = A_TRACE,
     .flags = {{.name = "--output", .letter = 'o', .field = FIELD(output)}},
     .usage = "[SETTINGS] TRACE -o FILE",
     .summary = "Draws a trace's memory over time, and its request sizes.",
     .details = "  -o, --output FILE  A .png, .svg or .pdf. It needs python3 with "
                "matplotlib.\n" ABOUT_TRACES},
    {.name = "replay",
     .run = verb_replay,
     .takes = A_TRACE,
     .usage = "[SETTINGS] TRACE",
     .summary = "Shows what the pool would do with a trace, without a GPU.",
     .details = ABOUT_TRACES},
    {.name = "library",
     .run = verb_library,
     .takes = NO_OPERANDS,
     .usage = "",
     .summary = "Prints the path of the library, for LD_PRELOAD.",
     .details = "  export LD_PRELOAD=$(gpupool library)\n"},
    {0},
};

static void print_verbs(FILE *stream)
{
    fputs("Usage: gpupool COMMAND ...\n"
          "Serves a CUDA program's allocations from pools, without changing it.\n\n",
          stream);
    for (const struct verb *verb = verbs; verb->name; verb++)
        fprintf(stream, "  %-8s %s\n", verb->name, verb->summary);
    fputs("\nTo start: gpupool compare -- ./app\n"
          "See also gpupool COMMAND --help, gpupool --version and man gpupool.\n",
          stream);
}

static void print_usage(FILE *stream, const struct verb *verb)
{
    fprintf(stream, "Usage: gpupool %s%s%s\n", verb->name, *verb->usage ? " " : "", verb->usage);
}

static int run_verb(const struct verb *verb, char **words)
{
    struct arguments arguments = {0};
    enum parse_result result = arguments_read(verb, words, &arguments);
    if (result == PARSED)
        return verb->run(&arguments);
    print_usage(result == PARSED_HELP ? stdout : stderr, verb);
    if (result == PARSE_ERROR)
        return EXIT_USAGE;
    printf("%s\n\n%s", verb->summary, verb->details);
    if (verb->takes != NO_OPERANDS)
        arguments_print_settings();
    return EXIT_SUCCESS;
}

static int dispatch(char **words)
{
    for (const struct verb *verb = verbs; verb->name; verb++)
        if (strcmp(words[0], verb->name) == 0)
            return run_verb(verb, words + 1);
    if (parse_word(words[0], "--version|version") >= 0) {
        puts("gpupool " GPUPOOL_VERSION);
    } else if (parse_word(words[0], "--help|-h|help") >= 0) {
        print_verbs(stdout);
    } else {
        log_to_stderr("there is no command \"%s\"", words[0]);
        print_verbs(stderr);
        return EXIT_USAGE;
    }
    return EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        print_verbs(stderr);
        return EXIT_USAGE;
    }
    int status = dispatch(argv + 1);
    if (fflush(stdout) == 0 && !ferror(stdout))
        return status;
    log_to_stderr("cannot write the result: %s", strerror(errno));
    return EXIT_FAILURE;
}
