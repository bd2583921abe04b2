#include "config/options.h"

#include "config/path_pattern.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#define PREFIX OPTION_PREFIX
#define FIELD(name) offsetof(struct options, name)

struct options settings;

enum option_type {
    SWITCH,
    SIZE,
    LIMIT,
    GUARD,
    BLOCKS,
    TIME,
    WORD,
    PATH,
    COUNT,
    THREADS,
    DEPTH,
    STATUS,
    SIGNAL
};

const struct option option_table[] = {
    {.name = PREFIX "DEVICE_CACHE_LIMIT",
     .type = LIMIT,
     .field = FIELD(device.cache_limit),
     .is_replayed = true,
     .default_text = "auto",
     .help =
         "Most freed memory to keep on each GPU. auto keeps what is asked for again, up to 25%."},
    {.name = PREFIX "DEVICE_MAX_SIZE",
     .type = SIZE,
     .field = FIELD(device.max_size),
     .is_replayed = true,
     .default_text = "100%",
     .help = "Largest allocation to pool on a GPU, of any kind."},
    {.name = PREFIX "DEVICE_PREALLOC",
     .type = BLOCKS,
     .field = FIELD(device.prealloc),
     .is_replayed = true,
     .default_text = "none",
     .help = "Device blocks to allocate ahead, at a context's first allocation."},
    {.name = PREFIX "PINNED_CACHE_LIMIT",
     .type = LIMIT,
     .field = FIELD(pinned.cache_limit),
     .is_replayed = true,
     .default_text = "auto",
     .help = "Most freed pinned memory to keep. auto keeps what is asked for again, up to 5%."},
    {.name = PREFIX "PINNED_MAX_SIZE",
     .type = SIZE,
     .field = FIELD(pinned.max_size),
     .is_replayed = true,
     .default_text = "100%",
     .help = "Largest pinned allocation to pool."},
    {.name = PREFIX "PINNED_PREALLOC",
     .type = BLOCKS,
     .field = FIELD(pinned.prealloc),
     .is_replayed = true,
     .default_text = "none",
     .help = "Pinned blocks to allocate ahead, at a context's first allocation with given flags."},
    {.name = PREFIX "MANAGED_CACHE_LIMIT",
     .type = LIMIT,
     .field = FIELD(managed.cache_limit),
     .is_replayed = true,
     .default_text = "0",
     .help = "Most freed managed memory to keep, within the device's limit. auto is up to 5%."},
    {.name = PREFIX "MANAGED_MIN_SIZE",
     .type = SIZE,
     .field = FIELD(managed.min_size),
     .is_replayed = true,
     .default_text = "4M",
     .help =
         "Smallest managed allocation to pool. Smaller ones can be slower if CPU and GPU both use "
         "them."},
    {.name = PREFIX "ARRAY_CACHE_LIMIT",
     .type = LIMIT,
     .field = FIELD(array.cache_limit),
     .is_replayed = true,
     .default_text = "0",
     .help =
         "Most memory to keep in freed CUDA arrays, within the device's limit. auto is up to 5%."},
    {.name = PREFIX "STREAM_ORDERED_CACHE_LIMIT",
     .type = LIMIT,
     .field = FIELD(stream_ordered.cache_limit),
     .is_replayed = true,
     .default_text = "auto",
     .help =
         "Most freed memory for cudaMallocAsync to keep, within the device's limit. auto is up to "
         "25%."},
    {.name = PREFIX "POOLING",
     .type = SWITCH,
     .field = FIELD(pooling),
     .is_replayed = true,
     .default_text = "on",
     .help = "When off, every call goes to the driver and the reports remain."},
    {.name = PREFIX "FILL",
     .type = WORD,
     .field = FIELD(fill),
     .words = "none|zero|poison",
     .is_replayed = true,
     .default_text = "none",
     .help =
         "What to write into each new device and pinned block. Other kinds are then not reused."},
    {.name = PREFIX "IDLE_RELEASE",
     .type = TIME,
     .field = FIELD(idle_release),
     .is_replayed = true,
     .default_text = "auto",
     .help = "Return the cache after this long without a call. auto returns blocks unused for a "
             "second."},
    {.name = PREFIX "SHARING",
     .type = SWITCH,
     .field = FIELD(sharing),
     .default_text = "on",
     .help = "Return the cache when another pooled process runs out of memory, and ask the same of "
             "it."},
    {.name = PREFIX "COPY_THREADS",
     .type = THREADS,
     .field = FIELD(copy_threads),
     .default_text = "8",
     .help = "Most threads to start for large copies of pageable memory. 0 leaves those to the "
             "driver."},
    {.name = PREFIX "FREE",
     .type = WORD,
     .field = FIELD(free),
     .words = "wait|defer",
     .is_replayed = true,
     .default_text = "wait",
     .help =
         "With defer, a free returns at once, and its block is reused when the GPU has caught up."},
    {.name = PREFIX "DEFER_LIMIT",
     .type = SIZE,
     .field = FIELD(defer_limit),
     .is_replayed = true,
     .default_text = "1%",
     .help = "Most freed memory that may be waiting for the GPU, on each GPU and pinned."},
    {.name = PREFIX "DEVICE_SPLIT",
     .type = SWITCH,
     .field = FIELD(device.split),
     .is_replayed = true,
     .default_text = "off",
     .help = "Split and merge device blocks. A part of an allocation cannot be exported by IPC."},
    {.name = PREFIX "DEVICE_ARENA",
     .type = SIZE,
     .field = FIELD(device.arena),
     .is_replayed = true,
     .default_text = "0",
     .help = "Device memory to reserve at first use, and to carve every block from."},
    {.name = PREFIX "PINNED_ARENA",
     .type = SIZE,
     .field = FIELD(pinned.arena),
     .is_replayed = true,
     .default_text = "0",
     .help = "Pinned memory to reserve at first use, and to carve every block from."},
    {.name = PREFIX "PINNED_HUGE_PAGES",
     .type = SWITCH,
     .field = FIELD(pinned.huge_pages),
     .is_replayed = true,
     .default_text = "on",
     .help = "Pin large blocks on several threads, and from huge pages where the kernel has them."},
    {.name = PREFIX "STREAM_POOL",
     .type = COUNT,
     .field = FIELD(stream_pool),
     .default_text = "0",
     .help = "Destroyed streams to keep in each context, for later creations."},
    {.name = PREFIX "VERBOSITY",
     .type = WORD,
     .field = FIELD(verbosity),
     .words = "quiet|warnings|stats|debug",
     .default_text = "stats",
     .help = "What to print; each level includes those before it. Also 0 to 3."},
    {.name = PREFIX "LOG",
     .type = PATH,
     .field = FIELD(log),
     .default_text = "stderr",
     .help =
         "File to append to; %p is the process ID, %h the host, %r the rank in a parallel job."},
    {.name = PREFIX "JSON",
     .type = PATH,
     .field = FIELD(json),
     .default_text = "none",
     .help = "File to write the whole report to, as JSON; takes %p, %h and %r too."},
    {.name = PREFIX "TRACE",
     .type = PATH,
     .field = FIELD(trace),
     .default_text = "none",
     .help = "File to write every allocation and free to, as CSV; takes %p, %h and %r too."},
    {.name = PREFIX "PROFILE",
     .type = PATH,
     .field = FIELD(profile),
     .default_text = "none",
     .help = "Write a memory profile to PATH.html and PATH.pb; takes %p, %h and %r too."},
    {.name = PREFIX "STACKS",
     .type = DEPTH,
     .field = FIELD(stacks),
     .default_text = "0",
     .help = "Frames of the call stack to show for each leak and bad free."},
    {.name = PREFIX "SUPPRESSIONS",
     .type = PATH,
     .field = FIELD(suppressions),
     .default_text = "none",
     .help = "File of leak:pattern and misuse:pattern lines to ignore. Turns stacks on."},
    {.name = PREFIX "SWEPT",
     .type = WORD,
     .field = FIELD(swept),
     .words = "pass|fail",
     .default_text = "pass",
     .help =
         "With fail, a block that is left for cudaDeviceReset to free is a fault, as a leak is."},
    {.name = PREFIX "QUARANTINE",
     .type = SIZE,
     .field = FIELD(quarantine),
     .is_replayed = true,
     .default_text = "0",
     .help = "Freed memory to keep from reuse, so that later frees and writes are caught."},
    {.name = PREFIX "GUARD",
     .type = GUARD,
     .field = FIELD(guard),
     .is_replayed = true,
     .default_text = "0",
     .help = "Bytes after each block in which to look for overflows, up to 1M."},
    {.name = PREFIX "EXITCODE",
     .type = STATUS,
     .field = FIELD(exit_code),
     .default_text = "0",
     .help = "Exit status for an otherwise successful run with a leak, misuse or missed check."},
    {.name = PREFIX "REPORT_SIGNAL",
     .type = SIGNAL,
     .field = FIELD(report_signal),
     .default_text = "none",
     .help = "Signal on which a running process reports, such as USR1."},
    {.name = PREFIX "HELP",
     .type = SWITCH,
     .field = FIELD(help),
     .default_text = "off",
     .help = "Print this list."},
    {0},
};

static const char *parse_choice(const char *text, const char *words, int *value)
{
    int count = 1;
    for (const char *at = words; *at; at++)
        count += *at == '|';
    *value = parse_word(text, words);
    if (*value < 0)
        *value = parse_word(text, "off") == 0 ? 0 : parse_word(text, "0|1|2|3");
    if (*value >= 0 && *value < count)
        return NULL;
    static char problem[80];
    snprintf(problem, sizeof problem, "is not one of %s", words);
    return problem;
}

static const char *parse_path(const char *text, const char *default_text, char *value)
{
    static char path[PATH_MAX];
    bool is_unset = strcmp(text, default_text) == 0 || parse_word(text, "off|none") >= 0;
    if (snprintf(value, PATH_MAX, "%s", is_unset ? "" : text) >= PATH_MAX)
        return "is too long";
    return path_pattern_expand(value, path, sizeof path);
}

static const char *parse_guard(const char *text, size_t *bytes)
{
    struct amount amount;
    if (parse_amount(text, &amount) || amount.percent > 0 || amount.bytes > (size_t)1 << 20)
        return "is not a size from 0 to 1M";
    *bytes = amount.bytes;
    return NULL;
}

static const char *parse_limit(const char *text, struct amount *value)
{
    *value = (struct amount){.is_auto = parse_word(text, "auto") == 0};
    return value->is_auto ? NULL : parse_amount(text, value);
}

static const char *parse_time(const char *text, struct duration *value)
{
    *value = (struct duration){.is_auto = parse_word(text, "auto") == 0};
    return value->is_auto ? NULL : parse_duration(text, &value->nanoseconds);
}

static const char *set(struct options *options, const struct option *option, const char *text)
{
    void *field = (char *)options + option->field;
    switch ((enum option_type)option->type) {
    case SWITCH:
        return parse_bool(text, field);
    case SIZE:
        return parse_amount(text, field);
    case LIMIT:
        return parse_limit(text, field);
    case GUARD:
        return parse_guard(text, field);
    case BLOCKS:
        return parse_block_list(text, field);
    case TIME:
        return parse_time(text, field);
    case WORD:
        return parse_choice(text, option->words, field);
    case PATH:
        return parse_path(text, option->default_text, field);
    case COUNT:
        return parse_whole(text, STREAM_POOL_MAX, field) ? NULL : "is not a number from 0 to 4096";
    case THREADS:
        return parse_whole(text, COPY_THREADS_MAX, field) ? NULL : "is not a number from 0 to 64";
    case DEPTH:
        return parse_whole(text, STACK_DEPTH_MAX, field) ? NULL : "is not a number from 0 to 256";
    case STATUS:
        return parse_whole(text, UINT8_MAX, field) ? NULL : "is not a number from 0 to 255";
    case SIGNAL:
        return parse_signal(text, field);
    }
    return NULL;
}

const char *option_set(struct options *options, const struct option *option, const char *text)
{
    const char *problem = *text ? set(options, option, text) : NULL;
    if (problem)
        set(options, option, option->default_text);
    return problem;
}

const char *option_syntax(const struct option *option)
{
    static const char *const syntax[] = {
        [SWITCH] = "on|off",         [SIZE] = "SIZE",   [LIMIT] = "SIZE",    [GUARD] = "SIZE",
        [BLOCKS] = "SIZE:COUNT,...", [TIME] = "TIME",   [PATH] = "PATH",     [COUNT] = "COUNT",
        [THREADS] = "COUNT",         [DEPTH] = "DEPTH", [STATUS] = "STATUS", [SIGNAL] = "SIGNAL"};
    return option->words ?: syntax[option->type];
}

bool option_is_switch(const struct option *option)
{
    return option->type == SWITCH;
}

/* Levenshtein's, ignoring the case of `typed`. */
static size_t edit_distance(const char *typed, size_t length, const char *name)
{
    size_t row[OPTION_NAME_LIMIT] = {0};
    size_t width = strlen(name);
    for (size_t j = 0; j <= width; j++)
        row[j] = j;
    for (size_t i = 0; i < length; i++) {
        int letter = tolower((unsigned char)typed[i]);
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= width; j++) {
            size_t replace = diagonal + (letter != tolower((unsigned char)name[j - 1]));
            size_t add = 1 + (row[j] < row[j - 1] ? row[j] : row[j - 1]);
            diagonal = row[j];
            row[j] = replace < add ? replace : add;
        }
    }
    return row[width];
}

const struct option *option_nearest(const char *name, size_t length)
{
    const struct option *nearest = option_table;
    size_t least = SIZE_MAX;
    for (const struct option *option = option_table; option->name; option++) {
        size_t distance = edit_distance(name, length, option->name);
        if (distance < least) {
            least = distance;
            nearest = option;
        }
    }
    return nearest;
}

static void read_variable(struct options *options, const char *variable, options_printer *warn)
{
    size_t length = strcspn(variable, "=");
    int shown = length < OPTION_NAME_LIMIT ? (int)length : OPTION_NAME_LIMIT;
    const char *value = variable[length] ? variable + length + 1 : "";
    const struct option *option = option_nearest(variable, (size_t)shown);

    // NOLINTNEXTLINE(clang-analyzer-core.NonNullParamChecker): the table is not empty
    if (strncmp(variable, option->name, length) != 0 || option->name[length]) {
        if (warn)
            warn("%.*s is not a setting and is ignored; the nearest is %s (default %s)", shown,
                 variable, option->name, option->default_text);
        return;
    }
    const char *problem = option_set(options, option, value);
    if (problem && warn)
        warn("%s=\"%.200s\" %s; using %s", option->name, value, problem, option->default_text);
}

void options_read(struct options *options, char *const *environment, options_printer *warn)
{
    for (const struct option *option = option_table; option->name; option++)
        set(options, option, option->default_text);
    for (; environment && *environment; environment++)
        if (strncasecmp(*environment, PREFIX, strlen(PREFIX)) == 0)
            read_variable(options, *environment, warn);
    /* Patterns match frames. */
    if (options->suppressions[0] && !options->stacks)
        options->stacks = STACK_DEPTH_USUAL;
}

void options_print_help(options_printer *print)
{
    for (const struct option *option = option_table; option->name; option++) {
        print("%s=%s (default %s)", option->name, option_syntax(option), option->default_text);
        print("    %s", option->help);
    }
    print("%s", OPTION_VALUES_HELP);
}
