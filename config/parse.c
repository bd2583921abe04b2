#include "config/parse.h"

#include <signal.h>
#include <string.h>

/* The C library's number and letter functions follow the host's locale, so none is used here. */

struct span {
    const char *start, *end;
};

struct unit {
    const char *names;
    long double scale;
};

static struct span trimmed(const char *start, const char *end)
{
    while (start < end && strchr(" \t\r\n", *start))
        start++;
    while (start < end && strchr(" \t\r\n", end[-1]))
        end--;
    return (struct span){.start = start, .end = end};
}

static struct span span_of(const char *text)
{
    return trimmed(text, text + strlen(text));
}

static bool matches(struct span text, const char *word, size_t length)
{
    if ((size_t)(text.end - text.start) != length)
        return false;
    for (size_t i = 0; i < length; i++) {
        char letter = text.start[i];
        if ((letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter) != word[i])
            return false;
    }
    return true;
}

static int find_word(struct span text, const char *words)
{
    for (int position = 0;; position++) {
        size_t length = strcspn(words, "|");
        if (matches(text, words, length))
            return position;
        if (!words[length])
            return -1;
        words += length + 1;
    }
}

/* Takes a decimal number off the front of `text`. */
static bool take_number(struct span *text, long double *number)
{
    long double digits = 0;
    long double divisor = 1;
    bool seen_digit = false;
    bool seen_point = false;
    const char *at = text->start;
    for (; at < text->end; at++) {
        if (*at == '.' && !seen_point) {
            seen_point = true;
        } else if (*at >= '0' && *at <= '9') {
            seen_digit = true;
            digits = digits * 10 + (*at - '0');
            divisor *= seen_point ? 10 : 1;
        } else {
            break;
        }
    }
    *number = digits / divisor;
    *text = trimmed(at, text->end);
    return seen_digit;
}

static const char *scale(long double number, struct span name, const struct unit *units,
                         uint64_t *value)
{
    while (units->names && find_word(name, units->names) < 0)
        units++;
    if (!units->names)
        return "has an unknown unit";
    number = number * units->scale + 0.5L;
    if (!(number < 0x1p64L))
        return "is too large";
    *value = (uint64_t)number;
    return NULL;
}

static const char *read_amount(struct span text, struct amount *value)
{
    static const struct unit units[] = {
        {.names = "|b|byte|bytes", .scale = 1},     {.names = "k|kb|ki|kib", .scale = 0x1p10L},
        {.names = "m|mb|mi|mib", .scale = 0x1p20L}, {.names = "g|gb|gi|gib", .scale = 0x1p30L},
        {.names = "t|tb|ti|tib", .scale = 0x1p40L}, {0},
    };
    long double number = 0;
    if (find_word(text, "off|none") >= 0)
        text = span_of("0");
    if (!take_number(&text, &number))
        return "is not a size such as 512M, 1.5G or 25%";
    *value = (struct amount){0};
    if (find_word(text, "%") < 0)
        return scale(number, text, units, &value->bytes);
    value->percent = (double)number;
    return number <= 100 ? NULL : "is more than 100%";
}

static const char *read_block_count(struct span text, struct block_count *entry)
{
    const char *colon = memchr(text.start, ':', (size_t)(text.end - text.start));
    if (!colon)
        return "is not a list of size:count, such as 4M:16,64M:2";
    const char *problem = read_amount(trimmed(text.start, colon), &entry->size);
    if (problem)
        return problem;
    if (!amount_is_set(entry->size))
        return "has a size of zero";

    struct span rest = trimmed(colon + 1, text.end);
    long double count = 0;
    if (!take_number(&rest, &count) || rest.start != rest.end)
        return "has a count that is not a number";
    if (!(count <= UINT32_MAX))
        return "has a count that is too large";
    entry->count = (size_t)count;
    return (long double)entry->count < count ? "has a count that is not a whole number" : NULL;
}

size_t amount_of(struct amount amount, size_t whole)
{
    return amount.bytes + (size_t)((long double)whole * amount.percent / 100);
}

int parse_word(const char *text, const char *words)
{
    return find_word(span_of(text), words);
}

const char *parse_bool(const char *text, bool *value)
{
    *value = parse_word(text, "1|on|yes|y|true|t|enable|enabled") >= 0;
    if (*value || parse_word(text, "0|off|no|n|false|f|disable|disabled") >= 0)
        return NULL;
    return "is not on or off";
}

const char *parse_amount(const char *text, struct amount *value)
{
    return read_amount(span_of(text), value);
}

const char *parse_duration(const char *text, uint64_t *nanoseconds)
{
    static const struct unit units[] = {
        {.names = "ms|msec", .scale = 1e6L},
        {.names = "|s|sec|secs|second|seconds", .scale = 1e9L},
        {.names = "m|min|mins|minute|minutes", .scale = 60e9L},
        {.names = "h|hour|hours", .scale = 3600e9L},
        {0},
    };
    struct span rest = span_of(text);
    long double number = 0;
    *nanoseconds = 0;
    if (find_word(rest, "off|never") >= 0)
        return NULL;
    if (!take_number(&rest, &number))
        return "is not a time such as 500ms, 10s or 2min";
    return scale(number, rest, units, nanoseconds);
}

bool parse_whole(const char *text, unsigned most, unsigned *value)
{
    struct span rest = span_of(parse_word(text, "off|none") >= 0 ? "0" : text);
    long double number = 0;
    if (!take_number(&rest, &number) || rest.start != rest.end || !(number <= most))
        return false;
    *value = (unsigned)number;
    return !(*value < number);
}

/*
 * The signals of faults, timers and job control are refused, as the program needs them unchanged.
 */
const char *parse_signal(const char *text, int *number)
{
    static const int named[] = {SIGUSR1, SIGUSR2, SIGHUP, SIGQUIT};
    int position = parse_word(text, "usr1|sigusr1|usr2|sigusr2|hup|sighup|quit|sigquit");
    unsigned given = 0;
    bool is_number = parse_whole(text, (unsigned)SIGRTMAX, &given);
    *number = position >= 0 ? named[position / 2] : (int)given;
    for (size_t i = 0; i < sizeof named / sizeof *named; i++)
        if (*number == named[i] && (is_number || position >= 0))
            return NULL;
    if (is_number && (*number == 0 || *number >= SIGRTMIN))
        return NULL;
    return "is not USR1, USR2, HUP, QUIT or the number of a real-time signal";
}

const char *parse_block_list(const char *text, struct block_list *value)
{
    value->length = 0;
    if (parse_word(text, "none|off|0") >= 0)
        return NULL;
    for (const char *end = text; *end; text = end + 1) {
        end = strchrnul(text, ',');
        struct span entry = trimmed(text, end);
        if (entry.start == entry.end)
            continue;
        if (value->length == BLOCK_LIST_MAX)
            return "has more than 32 entries";
        const char *problem = read_block_count(entry, &value->entries[value->length++]);
        if (problem)
            return problem;
    }
    return NULL;
}
