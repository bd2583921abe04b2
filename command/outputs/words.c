#include "command/outputs/words.h"

#include "base/prefix.h"
#include "command/common/command.h"
#include "config/parse.h"

#include <ctype.h>
#include <string.h>

#define DIGITS "0123456789"
#define SECONDS "s|sec|secs|second|seconds"
#define TIME_UNITS SECONDS "|ms|us|\xc2\xb5s|\xce\xbcs|ns|msec|usec|nsec"
#define OWN_PREFIX "gpupool: "

static bool is_letter_or_digit(char character)
{
    return isalnum((unsigned char)character) || (unsigned char)character >= 0x80;
}

/* Whether a sign is in a number, as in -1.5e-3, 12:00:01 and 2026-12-25 but not loss:0.5. */
static bool is_part_of_number(const char *text, const char *at)
{
    if (!*at || !strchr(".:+-", *at) || !isdigit((unsigned char)at[1]))
        return false;
    if (at == text || !is_letter_or_digit(at[-1]))
        return *at != ':';
    bool is_exponent = at - text >= 2 && tolower((unsigned char)at[-1]) == 'e';
    return isdigit((unsigned char)at[is_exponent ? -2 : -1]);
}

/* The end of a number such as 3,629,159 that stands between blanks, as no CSV's fields do. */
static const char *skip_thousands(const char *text, const char *start)
{
    const char *end = start + strspn(start, DIGITS);
    if (start == text || !isspace((unsigned char)start[-1]) || end == start || end - start > 3)
        return start;
    while (*end == ',' && strspn(end + 1, DIGITS) == 3)
        end += 4;
    return *end == ',' && !isspace((unsigned char)end[1]) ? start : end;
}

/* Whether the text is a unit such as ms, ms/step or GB/s. The text is cut at its slash. */
static bool is_time_unit(char *text)
{
    const char *numerator = strsep(&text, "/");
    return !isdigit((unsigned char)*numerator) &&
           (parse_word(numerator, TIME_UNITS) >= 0 || (text && parse_word(text, SECONDS) >= 0));
}

/* The end of the unit after a number, as in 3ms and 3 ms but not in 3 s = 2; or NULL. */
static const char *skip_time_unit(const char *number_end)
{
    const char *end = number_end + strspn(number_end, " ");
    char unit[32] = "";
    for (size_t i = 0; i < sizeof unit - 1 && (is_letter_or_digit(*end) || *end == '/'); i++)
        unit[i] = *end++;
    return is_time_unit(unit) && end[strspn(end, " ")] != '=' ? end : NULL;
}

/* An address has 9 to 12 hexadecimal digits, where a checksum has 8 or 16. A date is 2026-12-25. */
static bool is_address_or_date(const char *start, size_t length)
{
    if (strncmp(start, "0x", 2) == 0)
        return length > 2 + 8 && length <= 2 + 12;
    return length >= 10 && strspn(start, DIGITS) == 4 && start[4] == '-' && start[7] == '-';
}

/* A unit is part of its timing, because 1.2 ms may become 900 us. */
static struct word number_between(const char *start, const char *end)
{
    const char *digits_end = start;
    while (digits_end < end && strchr(DIGITS ".,e+-", *digits_end))
        digits_end++;
    const char *unit_end = isdigit((unsigned char)*start) ? skip_time_unit(digits_end) : NULL;
    const char *colon = memchr(start, ':', (size_t)(end - start));
    bool is_clock = colon && strspn(colon + 1, DIGITS) == 2;
    bool may_change = unit_end || is_clock || is_address_or_date(start, (size_t)(end - start));
    return (struct word){.start = start,
                         .length = (size_t)((unit_end ? unit_end : end) - start),
                         .class = may_change ? TIMING : NUMBER};
}

static struct word word_at(const char *text, const char *start)
{
    const char *end = skip_thousands(text, start);
    bool has_digit = end > start;
    for (; is_letter_or_digit(*end) || is_part_of_number(text, end); end++)
        has_digit |= isdigit((unsigned char)*end) != 0;
    if (has_digit)
        return number_between(start, end);
    if (end > start)
        return (struct word){.start = start, .length = (size_t)(end - start), .class = WORD};
    return (struct word){.start = start, .length = 1, .class = SIGN};
}

static void add_word(struct line *line, struct word word)
{
    word.hash = 1;
    for (size_t i = 0; i < word.length; i++)
        word.hash = hash_append(word.hash, (unsigned char)word.start[i]);
    if (line->count == line->word_capacity) {
        line->word_capacity = 2 * line->word_capacity + 16;
        line->words = must(reallocarray(line->words, line->word_capacity, sizeof word));
    }
    line->words[line->count++] = word;
}

struct line line_open(FILE *file)
{
    rewind(file);
    return (struct line){.file = file};
}

bool line_next(struct line *line)
{
    ssize_t length = 0;
    do {
        length = getline(&line->text, &line->text_capacity, line->file);
        line->number++;
    } while (length >= 0 && starts_with(line->text, OWN_PREFIX));
    line->has_ended = length < 0;
    line->count = 0;
    for (ssize_t at = 0; at < length;) {
        struct word word = word_at(line->text, line->text + at);
        if (!isspace((unsigned char)*word.start))
            add_word(line, word);
        at += (ssize_t)word.length;
    }
    return !line->has_ended;
}

void line_close(struct line *line)
{
    free(line->text);
    free(line->words);
}
