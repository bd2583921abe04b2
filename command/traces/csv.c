#include "command/traces/csv.h"

#include "report/io/log.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <string.h>

#define BLANKS " \""
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

void csv_warn(const struct csv *csv, const char *text)
{
    if (csv->failed || !csv->was_read_before)
        log_to_stderr("%s:%" PRIu64 ": %s", csv->name, csv->line_number, text);
}

/* Returns false, for the caller to pass on. */
bool csv_complain(struct csv *csv, const char *format, ...)
{
    char text[320] = "the last line is cut short, and is ignored: ";
    csv->failed = !csv->is_unfinished || !csv->may_be_truncated;
    size_t start = csv->failed ? 0 : strlen(text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text + start, sizeof text - start, format, arguments);
    va_end(arguments);
    csv_warn(csv, text);
    return false;
}

/* LF, CRLF and a lone CR all read as LF. */
static int next_character(struct csv *csv)
{
    int character = getc_unlocked(csv->file);
    if (character == '\n' && csv->after_return)
        character = getc_unlocked(csv->file);
    csv->after_return = character == '\r';
    return csv->after_return ? '\n' : character;
}

/* After a crash, a file system may give zeros for the data that never reached the disk. */
static bool has_only_zeros_left(FILE *file)
{
    while (getc_unlocked(file) == '\0')
        continue;
    return feof(file);
}

static char *read_any_line(struct csv *csv)
{
    char *line = csv->line;
    size_t length = 0;
    int character = 0;
    while ((character = next_character(csv)) > 0 && character != '\n' && length < CSV_LINE_LIMIT)
        line[length++] = (char)character;
    line[length] = '\0';
    if (csv->line_number++ > 0 && character == '\0' && has_only_zeros_left(csv->file))
        character = EOF;
    csv->may_be_truncated = false;
    csv->is_unfinished = character == EOF;

    if (ferror(csv->file))
        csv_complain(csv, "%s", strerror(errno));
    else if (character == '\0')
        csv_complain(csv, "this is not UTF-8 text; decompress it, or save it as CSV in UTF-8");
    else if (character != EOF && character != '\n')
        csv_complain(csv, "the line is longer than %d bytes", CSV_LINE_LIMIT);
    if ((character == EOF && length == 0) || csv->failed)
        return NULL;
    size_t mark = strlen(BYTE_ORDER_MARK);
    return strncmp(line, BYTE_ORDER_MARK, mark) == 0 ? line + mark : line;
}

static const char *first_word(const char *line)
{
    return line + strspn(line, BLANKS CSV_SEPARATORS);
}

char *csv_read_line(struct csv *csv)
{
    char *line = NULL;
    do
        line = read_any_line(csv);
    while (line && !*first_word(line));
    return line;
}

const char *csv_comment(const char *line)
{
    const char *start = first_word(line);
    return *start == '#' ? start : NULL;
}

static char *trim(char *start, char *end)
{
    while (start < end && (*start == ' ' || *start == '"'))
        start++;
    while (start < end && (end[-1] == ' ' || end[-1] == '"'))
        end--;
    *end = '\0';
    return start;
}

/* Quotes enclose no field if a spreadsheet took another separator, and quoted the whole line. */
static bool quotes_enclose_fields(const char *line, char separator)
{
    bool quoted = false;
    bool separates = false;
    for (; *line; line++) {
        quoted ^= *line == '"';
        separates |= !quoted && *line == separator;
    }
    return separates && !quoted;
}

size_t csv_split(char *line, char separator, const char **fields)
{
    bool heeds_quotes = quotes_enclose_fields(line, separator);
    size_t count = 0;
    for (bool more = true; more; count++) {
        char *end = line;
        for (bool quoted = false; *end && (quoted || *end != separator); end++)
            quoted ^= heeds_quotes && *end == '"';
        more = *end != '\0';
        if (count < CSV_FIELD_LIMIT)
            fields[count] = trim(line, end);
        line = end + 1;
    }
    return count;
}
