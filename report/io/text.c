#include "report/io/text.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* Rounds down, so that "100%" means all. */
static struct text with_one_decimal(long double value, const char *unit)
{
    struct text text;
    uint64_t tenths = (uint64_t)(value * 10 + 1e-9L);
    if (tenths % 10 == 0)
        snprintf(text.chars, sizeof text.chars, "%" PRIu64 "%s", tenths / 10, unit);
    else
        snprintf(text.chars, sizeof text.chars, "%" PRIu64 ".%" PRIu64 "%s", tenths / 10,
                 tenths % 10, unit);
    return text;
}

static struct text in_largest_unit(long double value, int factor, const char *const *units)
{
    for (; value >= factor && units[1]; units++)
        value /= factor;
    return with_one_decimal(value, *units);
}

struct text text_number(uint64_t number)
{
    struct text text;
    snprintf(text.chars, sizeof text.chars, "%" PRIu64, number);
    return text;
}

struct text text_size(size_t bytes)
{
    static const char *const units[] = {" B", " KiB", " MiB", " GiB", " TiB", NULL};
    return in_largest_unit(bytes, 1024, units);
}

struct text text_duration(uint64_t nanoseconds)
{
    static const char *const units[] = {" ns", " us", " ms", " s", NULL};
    return in_largest_unit(nanoseconds, 1000, units);
}

struct text text_long_duration(double seconds)
{
    enum { MINUTE = 60, HOUR = 60 * MINUTE, DAY = 24 * HOUR, YEAR = 365 * DAY };
    if (seconds > 100.0 * YEAR)
        return (struct text){.chars = "over 100 years"};
    if (seconds >= 2 * DAY)
        return text_count((uint64_t)(seconds / DAY), "day");
    if (seconds >= 2 * HOUR)
        return with_one_decimal(seconds / HOUR, " h");
    if (seconds >= 2 * MINUTE)
        return with_one_decimal((uint64_t)(seconds / MINUTE), " min");
    return with_one_decimal(seconds, " s");
}

struct text text_rate(double bytes_a_second)
{
    static const char *const units[] = {"s", "min", "h"};
    size_t unit = 0;
    double bytes = bytes_a_second;
    for (; bytes < 1 << 20 && unit < 2; unit++)
        bytes *= 60;
    struct text text;
    snprintf(text.chars, sizeof text.chars, "%.30s/%s",
             text_size(bytes < 0x1p63 ? (size_t)bytes : SIZE_MAX).chars, units[unit]);
    return text;
}

struct text text_percent(uint64_t part, uint64_t whole)
{
    return with_one_decimal(whole ? 100.0L * part / whole : 0, "%");
}

struct text text_count(uint64_t count, const char *noun)
{
    struct text text;
    snprintf(text.chars, sizeof text.chars, "%" PRIu64 " %s%s", count, noun, count == 1 ? "" : "s");
    return text;
}

struct text text_blocks(size_t bytes, size_t blocks)
{
    struct text text;
    snprintf(text.chars, sizeof text.chars, "%.20s in %.30s", text_size(bytes).chars,
             text_count(blocks, "block").chars);
    return text;
}

struct text text_memory(struct memory memory)
{
    const struct kind *kind = &kinds[memory.kind];
    struct text text;
    snprintf(text.chars, sizeof text.chars, kind->is_on_gpu ? "%s %d" : "%s", kind->name,
             memory.device);
    return text;
}

void sentence_append(struct sentence *sentence, const char *format, ...)
{
    size_t length = strlen(sentence->chars);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(sentence->chars + length, sizeof sentence->chars - length, format, arguments);
    va_end(arguments);
}
