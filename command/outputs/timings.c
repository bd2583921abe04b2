#include "command/outputs/timings.h"

#include "command/outputs/figures.h"
#include "config/parse.h"

#include <ctype.h>
#include <string.h>
#include <sys/param.h>

#define SECONDS "s|sec|secs|second|seconds"
#define UNITS                                                                                    \
    SECONDS "|ns|us|\xc2\xb5s|\xce\xbcs|ms|nsec|usec|usecs|msec|msecs|nanoseconds|microseconds|" \
            "milliseconds|minutes|fps|mflops|gflops|tflops|mteps|gteps|mlups|gbps"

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

/* "Time" alone may be a simulation's. */
static enum timing meaning_of_label(const struct line *line, size_t index)
{
    static const char *const stems[] = {"elapsed", "took",    "duration",   "wall",
                                        "latency", "speedup", "throughput", "bandwidth"};
    struct spelling word = spell(line, index);
    for (size_t i = 0; i < sizeof stems / sizeof *stems; i++)
        if (strcasestr(word.chars, stems[i]))
            return TIMING;
    /* A lone s is a unit in Lookups/s and in (s), but elsewhere may be a variable. */
    bool is_clear = strlen(word.chars) > 1 || (index > 0 && is_one_of(line, index - 1, "/|(|["));
    if (is_clear && parse_word(word.chars, UNITS) >= 0)
        return TIMING;
    return strcasestr(word.chars, "time") ? MAYBE_TIMING : NO_TIMING;
}

/*
 * A label belongs to the first number after it, and a comma ends its reach. Past other words it
 * is doubtful, as in "Wall temperature: 3.5", and does not reach a count.
 */
static enum timing meaning_of_labels(const struct line *line, size_t index)
{
    enum timing meaning = NO_TIMING;
    enum timing most = *line->words[index].start == '-' ? NO_TIMING : TIMING;
    for (size_t back = 1; back <= LABEL_REACH && back <= index; back++) {
        const struct word *word = &line->words[index - back];
        if (word->class == NUMBER || word->timing || strchr(",;", *word->start))
            break;
        enum timing label = meaning_of_label(line, index - back);
        meaning = MAX(meaning, MIN(label, most));
        if (word->class == WORD && !label)
            most = is_decimal(&line->words[index]) ? MIN(most, MAYBE_TIMING) : NO_TIMING;
    }
    return meaning;
}

/* The word that gives a number's unit, as in 3 ms, 3 (s) and 3 GB/s; or the number itself. */
static size_t unit_after(const struct line *line, size_t index)
{
    size_t next = index + 1 + is_one_of(line, index + 1, "(|[");
    bool is_rate = is_one_of(line, next + 1, "/") && is_one_of(line, next + 2, SECONDS);
    bool is_variable = is_one_of(line, next + 1, "=");
    return is_rate || (is_one_of(line, next, UNITS) && !is_variable) ? next : index;
}

/* As in 10:00:01, 00:03, 0m0.3s and 2026-12-25. */
static bool is_clock(const char *text)
{
    size_t length = strlen(text);
    return contains(text, "9:99:99") || (length == 5 && contains(text, "99:99")) ||
           (contains(text, "9m9") && text[length - 1] == 's') || contains(text, "9999-99-99");
}

static void mark_number(struct line *line, size_t index)
{
    struct spelling number = spell(line, index);
    const char *suffix = number.chars + strspn(number.chars, "0123456789.+-eE");
    size_t unit = *suffix ? index : unit_after(line, index);
    bool is_ratio = is_one_of(line, unit + 1, "/") && unit + 2 < line->count;
    bool has_unit = unit > index || parse_word(suffix, UNITS) >= 0 ||
                    (is_ratio && is_one_of(line, unit + 2, SECONDS));
    bool is_plain = has_unit || is_address(number.chars) || is_clock(number.chars);
    line->words[index].timing = line->words[unit].timing =
        is_plain ? TIMING : meaning_of_labels(line, index);
    /* 2 s/it may become 2 it/s. */
    if (has_unit && is_ratio && line->words[unit + 2].class == WORD)
        line->words[unit + 2].timing = TIMING;
}

void timings_mark(struct line *line)
{
    for (size_t i = 0; i < line->count; i++)
        if (line->words[i].class == NUMBER)
            mark_number(line, i);
}
