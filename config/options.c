#include "config/options.h"

#include "config/path_pattern.h"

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
    DEPTH,
    STATUS,
    SIGNAL
};

/* The syntax of a WORD is its words, in the order of their enum. */
const struct option option_table[] = {
    {PREFIX "DEVICE_CACHE_LIMIT", LIMIT, FIELD(device.cache_limit), "SIZE", "auto",
     "Most freed memory to keep on each GPU. auto keeps what is asked for again, up to 25%."},
    {PREFIX "DEVICE_MAX_SIZE", SIZE, FIELD(device.max_size), "SIZE", "100%",
     "Largest allocation to pool on a GPU, of any kind."},
    {PREFIX "DEVICE_PREALLOC", BLOCKS, FIELD(device.prealloc), "SIZE:COUNT,...", "none",
     "Device blocks to allocate ahead, at a context's first allocation."},
    {PREFIX "PINNED_CACHE_LIMIT", LIMIT, FIELD(pinned.cache_limit), "SIZE", "auto",
     "Most freed pinned memory to keep. auto keeps what is asked for again, up to 5%."},
    {PREFIX "PINNED_MAX_SIZE", SIZE, FIELD(pinned.max_size), "SIZE", "100%",
     "Largest pinned allocation to pool."},
    {PREFIX "PINNED_PREALLOC", BLOCKS, FIELD(pinned.prealloc), "SIZE:COUNT,...", "none",
     "Pinned blocks to allocate ahead, at a context's first allocation with given flags."},
    {PREFIX "MANAGED_CACHE_LIMIT", LIMIT, FIELD(managed.cache_limit), "SIZE", "0",
     "Most freed managed memory to keep, within the device's limit. auto is up to 5%."},
    {PREFIX "MANAGED_MIN_SIZE", SIZE, FIELD(managed.min_size), "SIZE", "4M",
     "Smallest managed allocation to pool. Smaller ones can be slower if CPU and GPU both use "
     "them."},
    {PREFIX "ARRAY_CACHE_LIMIT", LIMIT, FIELD(array.cache_limit), "SIZE", "0",
     "Most memory to keep in freed CUDA arrays, within the device's limit. auto is up to 5%."},
    {PREFIX "STREAM_ORDERED_CACHE_LIMIT", LIMIT, FIELD(stream_ordered.cache_limit), "SIZE", "auto",
     "Most freed memory for cudaMallocAsync to keep, within the device's limit. auto is up to "
     "25%."},
    {PREFIX "POOLING", SWITCH, FIELD(pooling), "on|off", "on",
     "When off, every call goes to the driver and the reports remain."},
    {PREFIX "FILL", WORD, FIELD(fill), "none|zero|poison", "none",
     "What to write into each new device and pinned block. Other kinds are then not reused."},
    {PREFIX "IDLE_RELEASE", TIME, FIELD(idle_release), "TIME", "auto",
     "Return the cache after this long without a call. auto returns blocks unused for a second."},
    {PREFIX "SHARING", SWITCH, FIELD(sharing), "on|off", "on",
     "Return the cache when another pooled process runs out of memory, and ask the same of it."},
    {PREFIX "FREE", WORD, FIELD(free), "wait|defer", "wait",
     "With defer, a free returns at once, and its block is reused when the GPU has caught up."},
    {PREFIX "DEFER_LIMIT", SIZE, FIELD(defer_limit), "SIZE", "1%",
     "Most freed memory that may be waiting for the GPU, on each GPU and pinned."},
    {PREFIX "DEVICE_SPLIT", SWITCH, FIELD(device.split), "on|off", "off",
     "Split and merge device blocks. A part of an allocation cannot be exported by IPC."},
    {PREFIX "DEVICE_ARENA", SIZE, FIELD(device.arena), "SIZE", "0",
     "Device memory to reserve at first use, and to carve every block from."},
    {PREFIX "PINNED_ARENA", SIZE, FIELD(pinned.arena), "SIZE", "0",
     "Pinned memory to reserve at first use, and to carve every block from."},
    {PREFIX "PINNED_HUGE_PAGES", SWITCH, FIELD(pinned.huge_pages), "on|off", "on",
     "Pin large blocks on several threads, and from huge pages where the kernel has them."},
    {PREFIX "STREAM_POOL", COUNT, FIELD(stream_pool), "COUNT", "0",
     "Destroyed streams to keep in each context, for later creations."},
    {PREFIX "VERBOSITY", WORD, FIELD(verbosity), "quiet|warnings|stats|debug", "stats",
     "What to print; each level includes those before it. Also 0 to 3."},
    {PREFIX "LOG", PATH, FIELD(log), "PATH", "stderr",
     "File to append to; %p is the process ID, %h the host, %r the rank in a parallel job."},
    {PREFIX "JSON", PATH, FIELD(json), "PATH", "none",
     "File to write the whole report to, as JSON; takes %p, %h and %r too."},
    {PREFIX "TRACE", PATH, FIELD(trace), "PATH", "none",
     "File to write every allocation and free to, as CSV; takes %p, %h and %r too."},
    {PREFIX "PROFILE", PATH, FIELD(profile), "PATH", "none",
     "Write a memory profile to PATH.html and PATH.pb; takes %p, %h and %r too."},
    {PREFIX "STACKS", DEPTH, FIELD(stacks), "DEPTH", "0",
     "Frames of the call stack to show for each leak and bad free."},
    {PREFIX "SUPPRESSIONS", PATH, FIELD(suppressions), "PATH", "none",
     "File of leak:pattern and misuse:pattern lines to ignore. Turns stacks on."},
    {PREFIX "SWEPT", WORD, FIELD(swept), "pass|fail", "pass",
     "With fail, a block that is left for cudaDeviceReset to free is a fault, as a leak is."},
    {PREFIX "QUARANTINE", SIZE, FIELD(quarantine), "SIZE", "0",
     "Freed memory to keep from reuse, so that later frees and writes are caught."},
    {PREFIX "GUARD", GUARD, FIELD(guard), "SIZE", "0",
     "Bytes after each block in which to look for overflows, up to 1M."},
    {PREFIX "EXITCODE", STATUS, FIELD(exit_code), "STATUS", "0",
     "Exit status for an otherwise successful run with a leak, misuse or missed check."},
    {PREFIX "REPORT_SIGNAL", SIGNAL, FIELD(report_signal), "SIGNAL", "none",
     "Signal on which a running process reports, such as USR1."},
    {PREFIX "HELP", SWITCH, FIELD(help), "on|off", "off", "Print this list."},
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
        return parse_choice(text, option->syntax, field);
    case PATH:
        return parse_path(text, option->default_text, field);
    case COUNT:
        return parse_whole(text, STREAM_POOL_MAX, field) ? NULL : "is not a number from 0 to 4096";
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
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= width; j++) {
            size_t replace = diagonal + (strncasecmp(&typed[i], &name[j - 1], 1) != 0);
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
        print("%s=%s (default %s)", option->name, option->syntax, option->default_text);
        print("    %s", option->help);
    }
    print("%s", OPTION_VALUES_HELP);
}
