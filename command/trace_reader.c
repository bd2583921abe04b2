#include "command/trace_reader.h"

#include "config/parse.h"
#include "interpose/account.h"
#include "report/log.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

/* The enum is in the order of the words. The first four must be there; others are ignored. */
#define COLUMN_NAMES "op|kind|id|bytes|device|context|flags|bypass"
enum column { OP, KIND, ID, BYTES, DEVICE, CONTEXT, FLAGS, BYPASS, COLUMN_COUNT };

#define SEPARATORS ",;\t"
#define BLANKS " \""
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

bool trace_complain(struct trace_reader *reader, const char *format, ...)
{
    char cause[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    log_to_stderr("%s:%" PRIu64 ": %s", reader->name, reader->line_number, cause);
    reader->failed = true;
    return false;
}

/* No value has a quote or a separator in it, but a spreadsheet may quote them all. */
static char *trim(char *text)
{
    text += strspn(text, BLANKS);
    for (size_t length = strlen(text); length > 0 && strchr(BLANKS, text[length - 1]);)
        text[--length] = '\0';
    return text;
}

static char *next_field(const struct trace_reader *reader, char **rest)
{
    return trim(strsep(rest, (char[]){reader->separator, '\0'}));
}

static bool read_title(struct trace_reader *reader, const char *comment)
{
    if (strncmp(comment, TRACE_TITLE, strlen(TRACE_TITLE)) != 0)
        return true;
    long version = strtol(comment + strlen(TRACE_TITLE), NULL, 10);
    return version == TRACE_VERSION ||
           trace_complain(reader, "this gpupool reads traces of version %d, not %ld", TRACE_VERSION,
                          version);
}

static bool read_header(struct trace_reader *reader, char *line)
{
    reader->separator = *(strpbrk(line, SEPARATORS) ?: ",");
    int counts[COLUMN_COUNT] = {0};
    while (line && reader->field_count < TRACE_FIELD_LIMIT) {
        const char *name = next_field(reader, &line);
        int column = reader->columns[reader->field_count++] = parse_word(name, COLUMN_NAMES);
        if (column >= 0 && counts[column]++ > 0)
            return trace_complain(reader, "two columns are named %s", name);
    }
    if (line)
        return trace_complain(reader, "there are more than %d columns", TRACE_FIELD_LIMIT);
    return (counts[OP] && counts[KIND] && counts[ID] && counts[BYTES]) ||
           trace_complain(reader, "a header with the columns op, kind, id and bytes is expected");
}

static bool read_number(struct trace_reader *reader, const char *name, const char *text,
                        uint64_t most, uint64_t *number)
{
    /* pandas writes 4096.0 in a column that has gaps. */
    const char *rest = text + strspn(text, "0123456789");
    if (rest > text && strcmp(rest, ".0") == 0)
        rest = "";
    errno = 0;
    *number = strtoull(text, NULL, 10);
    return (!*rest && errno == 0 && *number <= most) ||
           trace_complain(reader, "%s \"%.40s\" is not a whole number from 0 to %" PRIu64, name,
                          text, most);
}

/* An empty number is 0. */
static bool read_values(struct trace_reader *reader, const char *const *values,
                        struct trace_row *row)
{
    int op = parse_word(values[OP], TRACE_OPS);
    int kind = parse_word(values[KIND], "device|pinned");
    if (op < 0)
        return trace_complain(reader, "op \"%.40s\" is not one of %s", values[OP], TRACE_OPS);
    if (kind < 0)
        return trace_complain(reader, "kind \"%.40s\" is not device or pinned", values[KIND]);
    if (op <= TRACE_FREE && !*values[ID])
        return trace_complain(reader, "%s needs an id",
                              op == TRACE_FREE ? "a free" : "an allocation");

    uint64_t numbers[COLUMN_COUNT] = {0};
    if (!read_number(reader, "id", values[ID], UINT64_MAX, &numbers[ID]) ||
        !read_number(reader, "bytes", values[BYTES], SIZE_POOLABLE_MAX, &numbers[BYTES]) ||
        !read_number(reader, "device", values[DEVICE], DEVICE_LIMIT - 1, &numbers[DEVICE]) ||
        !read_number(reader, "context", values[CONTEXT], UINT64_MAX, &numbers[CONTEXT]) ||
        !read_number(reader, "flags", values[FLAGS], UINT8_MAX, &numbers[FLAGS]) ||
        !read_number(reader, "bypass", values[BYPASS], 1, &numbers[BYPASS]))
        return false;
    *row = (struct trace_row){
        .op = (enum trace_op)op,
        .device = kind == MEMORY_PINNED ? PINNED_DEVICE : (int)numbers[DEVICE],
        .context = numbers[CONTEXT],
        .flags = (unsigned)numbers[FLAGS],
        .serial = numbers[ID],
        .bytes = numbers[BYTES],
        .bypass = numbers[BYPASS],
    };
    return true;
}

/* A job that is killed can leave half a row. */
static bool ignore_cut_line(struct trace_reader *reader)
{
    trace_complain(reader, "the last line is cut short, and is ignored");
    reader->failed = false;
    return false;
}

static bool read_row(struct trace_reader *reader, char *line, struct trace_row *row)
{
    const char *values[COLUMN_COUNT] = {"", "", "", "", "", "", "", ""};
    size_t count = 0;
    for (; line; count++) {
        const char *value = next_field(reader, &line);
        if (count < reader->field_count && reader->columns[count] >= 0)
            values[reader->columns[count]] = value;
    }
    if (count < reader->field_count && feof(reader->file))
        return ignore_cut_line(reader);
    if (count != reader->field_count)
        return trace_complain(reader, "the header has %zu fields, but this line has %zu",
                              reader->field_count, count);
    return read_values(reader, values, row);
}

/* LF, CRLF and a lone CR all read as LF. */
static int next_character(struct trace_reader *reader)
{
    int character = getc_unlocked(reader->file);
    if (character == '\n' && reader->after_return)
        character = getc_unlocked(reader->file);
    reader->after_return = character == '\r';
    return reader->after_return ? '\n' : character;
}

/* NULL at the end, or after a complaint. */
static char *read_line(struct trace_reader *reader)
{
    char *line = reader->line;
    size_t length = 0;
    int character = 0;
    while ((character = next_character(reader)) > 0 && character != '\n' &&
           length < TRACE_LINE_LIMIT)
        line[length++] = (char)character;
    line[length] = '\0';
    reader->line_number++;

    bool is_over = character == EOF && length == 0;
    if (ferror(reader->file))
        trace_complain(reader, "%s", strerror(errno));
    else if (is_over && !reader->separator)
        trace_complain(reader, "the trace is empty");
    else if (character == '\0')
        trace_complain(reader, "this is not UTF-8 text");
    else if (character != EOF && character != '\n')
        trace_complain(reader, "the line is longer than %d bytes", TRACE_LINE_LIMIT);
    if (is_over || reader->failed)
        return NULL;
    size_t mark = strlen(BYTE_ORDER_MARK);
    return strncmp(line, BYTE_ORDER_MARK, mark) == 0 ? line + mark : line;
}

bool trace_read(struct trace_reader *reader, struct trace_row *row)
{
    for (char *line = NULL; (line = read_line(reader));) {
        const char *start = line + strspn(line, BLANKS SEPARATORS);
        if (!*start)
            continue;
        if (*start != '#' && reader->separator)
            return read_row(reader, line, row);
        if (!(*start == '#' ? read_title(reader, start) : read_header(reader, line)))
            break;
    }
    return false;
}
