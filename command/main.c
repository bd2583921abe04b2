/* The gpupool command: the table of its verbs. */
#include "command/arguments.h"
#include "command/completion.h"
#include "command/help.h"
#include "command/launch/program.h"
#include "command/top/node.h"
#include "include/gpupool.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#define FIELD(name) offsetof(struct arguments, name)
#define ABOUT_TRACES \
    "TRACE is a file that --trace wrote, RMM's allocation log, or - for standard input.\n"

/* These settings change only tune's estimates of time, and its remark on ageing. */
#define ONLY_FOR_TUNE "--pinned-huge-pages|--idle-release"

static const struct verb verbs[] = {
    {.name = "compare",
     .run = verb_compare,
     .takes = A_PROGRAM,
     .flags = {{.name = "--runs",
                .letter = 'n',
                .value = "N",
                .field = FIELD(runs),
                .help = "Runs of each kind, after one to warm up: 2 to 100 (default 5)."},
               {.name = "--file",
                .value = "PATH",
                .field = FIELD(files),
                .repeats = FILE_LIMIT,
                .help = "Compares this file, which each run writes, besides standard output."}},
     .main_settings = {{.flag = "--device-cache-limit"},
                       {.flag = "--free"},
                       {.flag = "--device-split"},
                       {.flag = "--copy-threads"}},
     .settings = ALL_SETTINGS,
     .ignores = "--exitcode",
     .usage = "[--runs N] [--file PATH]... [SETTINGS] -- PROGRAM [ARGUMENTS]",
     .summary = "Times a program without and with the pool, and compares its output."},
    {.name = "run",
     .run = verb_run,
     .takes = A_PROGRAM,
     .main_settings = {{.flag = "--device-cache-limit"},
                       {.flag = "--verbosity"},
                       {.flag = "--log"},
                       {.flag = "--json"},
                       {.flag = "--trace"}},
     .settings = ALL_SETTINGS,
     .usage = "[SETTINGS] -- PROGRAM [ARGUMENTS]",
     .summary = "Runs a program with the pool.",
     .details = "The program takes over the process, with its input, signals and exit status.\n"},
    {.name = "check",
     .run = verb_check,
     .takes = A_PROGRAM,
     .main_settings = {{.flag = "--suppressions"},
                       {.flag = "--swept"},
                       {.flag = "--stacks", .default_text = CHECK_STACKS},
                       {.flag = "--quarantine", .default_text = CHECK_QUARANTINE},
                       {.flag = "--guard", .default_text = CHECK_GUARD},
                       {.flag = "--fill", .default_text = CHECK_FILL},
                       {.flag = "--exitcode", .default_text = CHECK_EXITCODE},
                       {.flag = "--json"}},
     .settings = ALL_SETTINGS,
     .usage = "[SETTINGS] -- PROGRAM [ARGUMENTS]",
     .summary = "Runs a program, and fails if it leaks or misuses CUDA memory.",
     .details = "A fault in any of the program's processes counts.\n"},
    {.name = "profile",
     .run = verb_profile,
     .takes = A_PROGRAM,
     .flags = {{.name = "--output",
                .letter = 'o',
                .value = "PREFIX",
                .field = FIELD(output),
                .help = "Writes PREFIX.html for a browser, PREFIX.pb for pprof and PREFIX.record\n"
                        "(default " PROFILE_USUAL_NAME "). It overrides --profile."},
               {.name = "--keep-allocators",
                .field = FIELD(keep_allocators),
                .help = "Leaves CuPy's and JAX's allocators alone. Their memory then shows at\n"
                        "the lines that made their caches grow."}},
     .main_settings = {{.flag = "--profile", .default_text = PROFILE_USUAL_NAME},
                       {.flag = "--report-signal"},
                       {.flag = "--log"}},
     .settings = ALL_SETTINGS,
     .usage = "[-o PREFIX] [--keep-allocators] [SETTINGS] -- PROGRAM [ARGUMENTS]",
     .summary = "Runs a program, and shows which of its lines hold its GPU memory."},
    {.name = "report",
     .run = verb_report,
     .takes = A_RECORD,
     .flags = {{.name = "--output",
                .letter = 'o',
                .value = "PREFIX",
                .field = FIELD(output),
                .help = "Writes PREFIX.html and PREFIX.pb (default beside the record).\n"
                        "Several records share one page (default " PROFILE_USUAL_NAME ".ranks)."},
               {.name = "--diff",
                .field = FIELD(diff),
                .help = "Prints what changed from the first record to the second, by line."}},
     .usage = "[-o PREFIX] RECORD... | --diff RECORD RECORD",
     .summary = "Shows a profile from its record, even while the program runs.",
     .details = "RECORD is a file PREFIX.record that gpupool profile wrote.\n"},
    {.name = "top",
     .run = verb_top,
     .takes = NO_OPERANDS,
     .flags = {{.name = "--once",
                .field = FIELD(once),
                .help = "Prints plain text once, as it does when there is no terminal."},
               {.name = "--sort",
                .value = ORDERS,
                .field = FIELD(sort),
                .help = "The order of processes and lines (default memory)."}},
     .usage = "[--once] [--sort " ORDERS "]",
     .summary = "Shows the running profiled jobs, and their lines that hold memory.",
     .details = "Up and Down select a line, Enter shows its stack, s sorts, and q quits.\n"},
    {.name = "tune",
     .run = verb_tune,
     .takes = A_TRACE,
     .flags = {{.name = "--budget",
                .value = "SIZE",
                .field = FIELD(budget),
                .help = "Most memory to hold on each GPU, in use and cached (default all of it)."},
               {.name = "--pinned-budget",
                .value = "SIZE",
                .field = FIELD(pinned_budget),
                .help = "The same for pinned memory."}},
     .main_settings = {{.flag = "--device-cache-limit"},
                       {.flag = "--pinned-cache-limit"},
                       {.flag = "--device-split"}},
     .settings = REPLAYED_SETTINGS,
     .ignores = "--pooling|--managed-cache-limit|--managed-min-size",
     .usage = "[--budget SIZE] [--pinned-budget SIZE] [SETTINGS] TRACE",
     .summary = "Finds settings for a trace, without a GPU.",
     .details = ABOUT_TRACES "SETTINGS are the present ones, with which tune compares others.\n"},
    {.name = "plot",
     .run = verb_plot,
     .takes = A_TRACE,
     .flags = {{.name = "--output",
                .letter = 'o',
                .value = "FILE",
                .field = FIELD(output),
                .help = "A .png, .svg or .pdf. Drawing needs Python with matplotlib."}},
     .main_settings = {{.flag = "--device-cache-limit"},
                       {.flag = "--pinned-cache-limit"},
                       {.flag = "--device-split"}},
     .settings = REPLAYED_SETTINGS,
     .ignores = ONLY_FOR_TUNE,
     .usage = "[SETTINGS] TRACE -o FILE",
     .summary = "Draws a trace's memory over time, and its request sizes.",
     .details = ABOUT_TRACES},
    {.name = "replay",
     .run = verb_replay,
     .takes = A_TRACE,
     .main_settings = {{.flag = "--device-cache-limit"},
                       {.flag = "--pinned-cache-limit"},
                       {.flag = "--device-split"},
                       {.flag = "--device-arena"}},
     .settings = REPLAYED_SETTINGS,
     .ignores = ONLY_FOR_TUNE,
     .usage = "[SETTINGS] TRACE",
     .summary = "Shows what the pool would do with a trace, without a GPU.",
     .details = ABOUT_TRACES},
    {.name = "library",
     .run = verb_library,
     .takes = NO_OPERANDS,
     .usage = "",
     .summary = "Prints the path of the library, for LD_PRELOAD.",
     .details = "\n  export LD_PRELOAD=$(gpupool library)\n"},
    {.name = "completion",
     .run = verb_completion,
     .takes = A_SHELL,
     .usage = SHELLS,
     .summary = "Prints the script with which a shell completes this command.",
     .details = "\n  eval \"$(gpupool completion bash)\"    # in ~/.bashrc\n"
                "  eval \"$(gpupool completion zsh)\"     # in ~/.zshrc, after compinit\n"},
    {0},
};

static int run_verb(const struct verb *verb, char **words)
{
    struct arguments arguments = {0};
    program_verb = verb->name;
    enum parse_result result = arguments_read(verb, words, &arguments);
    if (result == PARSED)
        return verb->run(&arguments);
    if (result == PARSE_ERROR) {
        help_print_usage(stderr, verb);
        return EXIT_USAGE;
    }
    help_print(verb, result == PARSED_HELP_ALL);
    return EXIT_SUCCESS;
}

static int dispatch(char **words)
{
    const struct verb *verb = syntax_verb(verbs, words[0]);
    if (verb)
        return run_verb(verb, words + 1);
    if (strcmp(words[0], COMPLETION_REQUEST) == 0) {
        completion_answer(verbs, words + 1);
    } else if (parse_word(words[0], "--version|version") >= 0) {
        puts("gpupool " GPUPOOL_VERSION);
    } else if (parse_word(words[0], "--help|-h|help") >= 0) {
        help_print_verbs(stdout, verbs);
    } else {
        log_to_stderr("there is no command \"%s\"", words[0]);
        help_print_verbs(stderr, verbs);
        return EXIT_USAGE;
    }
    return EXIT_SUCCESS;
}

/* A file of the command's own must not take the place of a closed stdin, stdout or stderr. */
static void reserve_standard_descriptors(void)
{
    for (int number = STDIN_FILENO; number <= STDERR_FILENO; number++)
        if (fcntl(number, F_GETFD) < 0)
            open("/", O_PATH | O_CLOEXEC);
}

int main(int argc, char **argv)
{
    reserve_standard_descriptors();
    if (argc < 2) {
        help_print_verbs(stderr, verbs);
        return EXIT_USAGE;
    }
    int status = dispatch(argv + 1);
    if (fflush(stdout) == 0 && !ferror(stdout))
        return status;
    log_to_stderr("cannot write the result: %s", strerror(errno));
    return EXIT_FAILURE;
}
