#include "command/traces/number.h"

#include "base/prefix.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"
enum { GROUP = 3, EXPONENT_DIGITS = 3 };

/* A number's text, in which the whole part may still have marks between its groups. */
struct parts {
    const char *whole, *whole_end, *fraction;
    size_t fraction_length, exponent;
};

/* The length of the mark at `text`, or 0. The last three are two fixed spaces and an apostrophe. */
static size_t mark_at(const char *text)
{
    static const char *const marks[] = {",",           ".", " ", "'", "\xc2\xa0", "\xe2\x80\xaf",
                                        "\xe2\x80\x99"};
    for (size_t i = 0; i < sizeof marks / sizeof *marks; i++)
        if (starts_with(text, marks[i]))
            return strlen(marks[i]);
    return 0;
}

/* The end of a start such as 4,194,304 or India's 41,94,304; or else of the first digits. */
static const char *skip_groups(const char *text)
{
    const char *mark = text + strspn(text, DIGITS);
    const char *end = mark;
    size_t length = *text != '0' && mark - text <= GROUP ? mark_at(mark) : 0;
    for (const char *at = mark; length && strncmp(at, mark, length) == 0;) {
        size_t digits = strspn(at + length, DIGITS);
        at += length + digits;
        if (digits == GROUP)
            end = at;
        else if (digits != GROUP - 1)
            break;
    }
    return end;
}

static bool split(const char *text, const char *whole_end, struct parts *parts)
{
    *parts = (struct parts){.whole = text, .whole_end = whole_end, .fraction = whole_end};
    const char *rest = whole_end;
    if ((*rest == '.' || *rest == ',') && !memchr(text, *rest, (size_t)(rest - text))) {
        parts->fraction = ++rest;
        parts->fraction_length = strspn(rest, DIGITS);
        rest += parts->fraction_length;
    }
    if (*rest != 'E' && *rest != 'e')
        return !*rest;
    rest += 1 + (rest[1] == '+');
    size_t digits = strspn(rest, DIGITS);
    parts->exponent = strtoul(rest, NULL, 10);
    return digits > 0 && digits <= EXPONENT_DIGITS && !rest[digits];
}

static bool append_digit(uint64_t *value, char digit)
{
    return !__builtin_mul_overflow(*value, 10, value) &&
           !__builtin_add_overflow(*value, (unsigned)(digit - '0'), value);
}

static enum number_form evaluate(const struct parts *parts, uint64_t *value)
{
    bool fits = true;
    for (const char *at = parts->whole; at < parts->whole_end; at++)
        if (*at >= '0' && *at <= '9')
            fits &= append_digit(value, *at);
    for (size_t i = 0; i < parts->exponent; i++)
        fits &= append_digit(value, *(i < parts->fraction_length ? parts->fraction + i : "0"));
    if (!fits)
        return NUMBER_INVALID;
    if (parts->exponent > parts->fraction_length)
        return NUMBER_ROUNDED;
    size_t zeros = strspn(parts->fraction + parts->exponent, "0");
    return parts->exponent + zeros == parts->fraction_length ? NUMBER_EXACT : NUMBER_INVALID;
}

/*
 * Whether the mark in a number such as 800,000 or 1.024 has two meanings. Those who write a decimal
 * comma separate fields by semicolons, but anyone may print three zeros after a point.
 */
static bool has_doubtful_mark(const char *mark, char separator)
{
    if (strlen(mark) != 1 + GROUP)
        return false;
    if (*mark == '.')
        return separator != ';' || strcmp(mark, ".000") == 0;
    return *mark == ',' && separator != ',';
}

enum number_form number_read(const char *text, char separator, uint64_t *value)
{
    *value = 0;
    const char *first_mark = text + strspn(text, DIGITS);
    if (first_mark == text)
        return *text ? NUMBER_INVALID : NUMBER_EXACT;
    const char *whole_end =
        *first_mark && !strpbrk(first_mark, "Ee") ? skip_groups(text) : first_mark;
    if (whole_end > first_mark && has_doubtful_mark(first_mark, separator))
        return NUMBER_AMBIGUOUS;
    struct parts parts;
    return split(text, whole_end, &parts) ? evaluate(&parts, value) : NUMBER_INVALID;
}
