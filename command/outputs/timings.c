#include "command/outputs/timings.h"

#include "config/parse.h"

#include <ctype.h>
#include <string.h>

#define SECONDS "s|sec|secs|second|seconds"
#define UNITS                                                                                    \
    SECONDS "|ns|us|\xc2\xb5s|\xce\xbcs|ms|nsec|usec|usecs|msec|msecs|nanoseconds|microseconds|" \
            "milliseconds|minutes|cycles|fps|mflops|gflops|tflops|mteps|gteps|mlups|gbps"

/* How many words, signs included, can part a label from its number: Time to solve (ms): 3. */
enum { LABEL_REACH = 7 };

struct spelling {
    char chars[32];
};

/* A word that is past the end of the line, or too long to be a unit, is empty. */
static struct spelling spell(const struct line *line, size_t index)
{
    struct spelling spelling = {""};
    if (index < line->count && line->words[index].length < sizeof spelling.chars)
        memcpy(spelling.chars, line->words[index].start, line->words[index].length);
    return spelling;
}

static bool is_one_of(const struct line *line, size_t index, const char *words)
{
    return parse_word(spell(line, index).chars, words) >= 0;
}

/* In a pattern, 9 stands for any digit. */
static bool contains(const char *text, const char *pattern)
{
    for (; *text; text++) {
        size_t i = 0;
        while (pattern[i] && pattern[i] == (isdigit((unsigned char)text[i]) ? '9' : text[i]))
            i++;
        if (!pattern[i])
            return true;
    }
    return false;
}

/* A checksum has 8 or 16 hexadecimal digits. */
static bool is_address(const char *text)
{
    size_t length = strlen(text);
    return strncmp(text, "0x", 2) == 0 && length > 2 + 8 && length <= 2 + 12;
}

static bool is_label(const struct line *line, size_t index)
{
    static const char *const stems[] = {"time",    "elapsed", "took",       "duration",
                                        "latency", "speedup", "throughput", "bandwidth"};
    struct spelling word = spell(line, index);
    for (size_t i = 0; i < sizeof stems / sizeof *stems; i++)
        if (strcasestr(word.chars, stems[i]))
            return true;
    /* A lone s is a unit in Lookups/s and in (s), but elsewhere may be a variable. */
    bool is_clear = strlen(word.chars) > 1 || (index > 0 && is_one_of(line, index - 1, "/|(|["));
    return is_clear && parse_word(word.chars, UNITS) >= 0;
}

/* A label belongs to the first number after it, and a comma ends its reach. */
static bool follows_label(const struct line *line, size_t index)
{
    for (size_t back = 1; back <= LABEL_REACH && back <= index; back++) {
        const struct word *word = &line->words[index - back];
        if (word->class == NUMBER || word->is_timing || strchr(",;", *word->start))
            return false;
        if (is_label(line, index - back))
            return true;
    }
    return false;
}

/* The word that gives a number's unit, as in 3 ms, 3 (s) and 3 GB/s; or the number itself. */
static size_t unit_after(const struct line *line, size_t index)
{
    size_t next = index + 1 + is_one_of(line, index + 1, "(|[");
    bool is_rate = is_one_of(line, next + 1, "/") && is_one_of(line, next + 2, SECONDS);
    bool is_variable = is_one_of(line, next + 1, "=");
    return is_rate || (is_one_of(line, next, UNITS) && !is_variable) ? next : index;
}

static void mark_number(struct line *line, size_t index)
{
    struct spelling number = spell(line, index);
    const char *suffix = number.chars + strspn(number.chars, "0123456789.+-eE");
    size_t unit = *suffix ? index : unit_after(line, index);
    bool is_rate = is_one_of(line, index + 1, "/") && is_one_of(line, index + 2, SECONDS);
    if (unit > index || is_rate || parse_word(suffix, UNITS) >= 0 || is_address(number.chars) ||
        contains(number.chars, "9:99:99") || contains(number.chars, "9999-99-99") ||
        follows_label(line, index))
        line->words[index].is_timing = line->words[unit].is_timing = true;
}

void timings_mark(struct line *line)
{
    for (size_t i = 0; i < line->count; i++)
        if (line->words[i].class == NUMBER)
            mark_number(line, i);
}
