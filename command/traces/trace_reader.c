#include "command/traces/trace_reader.h"

#include "base/clock.h"
#include "base/prefix.h"
#include "command/traces/number.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* The columns' names, in the order of enum trace_column. */
#define OWN_COLUMNS "op|id|bytes|time_ns|thread|kind|device|context|flags|bypass|held_bytes|shape"
#define RMM_COLUMNS "action|pointer|size|time|thread"

#define RMM_ACTIONS "allocate|free|deallocate|allocate failure"
enum { RMM_ALLOCATE, RMM_FREE, RMM_DEALLOCATE, RMM_FAILURE };

#define DAY ((uint64_t)24 * 3600 * SECOND)

/* A spreadsheet's title, or its "sep=;", has fewer cells than any row. */
enum { TITLE_CELL_LIMIT = 2, TITLE_LINE_LIMIT = 20 };

static bool check_version(struct trace_reader *reader, const char *comment)
{
    if (!starts_with(comment, TRACE_TITLE))
        return true;
    char *end = NULL;
    long version = strtol(comment + strlen(TRACE_TITLE), &end, 10);
    return end == comment + strlen(TRACE_TITLE) || version == TRACE_VERSION ||
           csv_complain(&reader->csv, "this gpupool reads traces of version %d, not %ld",
                        TRACE_VERSION, version);
}

/* Whether a fault in the column ends the reading. */
static bool is_required(const struct trace_reader *reader, int column)
{
    if (column == COLUMN_TIME || column == COLUMN_HELD)
        return reader->wants_history;
    return column != COLUMN_THREAD && column != COLUMN_SHAPE;
}

/* Returns a name that stands twice, or NULL. */
static const char *find_columns(struct trace_reader *reader, const char *const *fields,
                                const char *names)
{
    const char *repeated = NULL;
    memset(reader->positions, -1, sizeof reader->positions);
    for (size_t i = 0; i < reader->field_count; i++) {
        int column = parse_word(fields[i], names);
        if (column < 0 || (reader->positions[column] >= 0 && !is_required(reader, column)))
            continue;
        if (reader->positions[column] >= 0)
            repeated = fields[i];
        reader->positions[column] = (int)i;
    }
    return repeated;
}

static bool has_what_it_needs(const struct trace_reader *reader)
{
    return trace_has(reader, COLUMN_OP) && trace_has(reader, COLUMN_ID) &&
           trace_has(reader, COLUMN_BYTES) && (reader->is_rmm || trace_has(reader, COLUMN_KIND));
}

static bool is_title(const struct trace_reader *reader, const char *const *fields)
{
    size_t cells = 0;
    for (size_t i = 0; i < reader->field_count; i++)
        cells += *fields[i] != '\0';
    return cells <= TITLE_CELL_LIMIT && reader->csv.line_number < TITLE_LINE_LIMIT;
}

static bool complain_of_no_header(struct trace_reader *reader)
{
    return csv_complain(&reader->csv, "a header with the columns op, kind, id and bytes is "
                                      "expected, or RMM's with Action, Pointer and Size");
}

/* Leaves the separator at 0 for a title. */
static bool read_header(struct trace_reader *reader, char *line)
{
    const char *fields[CSV_FIELD_LIMIT];
    char separator = *(strpbrk(line, CSV_SEPARATORS) ?: ",");
    reader->field_count = csv_split(line, separator, fields);
    if (reader->field_count > CSV_FIELD_LIMIT)
        return csv_complain(&reader->csv, "there are more than %d columns", CSV_FIELD_LIMIT);

    reader->is_rmm = false;
    const char *repeated = find_columns(reader, fields, OWN_COLUMNS);
    if (!has_what_it_needs(reader)) {
        reader->is_rmm = true;
        repeated = find_columns(reader, fields, RMM_COLUMNS);
    }
    if (!has_what_it_needs(reader))
        return is_title(reader, fields) || complain_of_no_header(reader);
    reader->separator = separator;
    return !repeated || csv_complain(&reader->csv, "two columns are named %s", repeated);
}

struct limit {
    int column;
    const char *name;
    uint64_t most;
};

/* 512,000 is taken for thousands, which is wrong in a file that also has 4096,000. */
static bool check_comma(struct trace_reader *reader, struct limit limit, const char *text,
                        uint64_t number)
{
    const char *comma = strchr(text, ',');
    if (!comma || comma != strrchr(text, ',') || strpbrk(text, ".Ee") ||
        !is_required(reader, limit.column))
        return true;
    bool is_decimal = number == strtoull(text, NULL, 10);
    *(is_decimal ? &reader->comma_parts_decimals : &reader->comma_parts_thousands) = true;
    return !reader->comma_parts_decimals || !reader->comma_parts_thousands ||
           csv_complain(&reader->csv,
                        "%s \"%.40s\" is unclear, as commas here seem to mark both thousands and "
                        "decimals; save the column as plain digits",
                        limit.name, text);
}

/* An empty number is 0. So is a bad one in a column that is not required. */
static bool read_number(struct trace_reader *reader, const char *const *values, struct limit limit,
                        uint64_t *number)
{
    const char *text = values[limit.column];
    enum number_form form = number_read(text, reader->separator, number);
    bool may_be_rounded = limit.column == COLUMN_TIME || limit.column == COLUMN_HELD;
    if (*number <= limit.most &&
        (form == NUMBER_EXACT || (form == NUMBER_ROUNDED && may_be_rounded)))
        return check_comma(reader, limit, text, *number);
    bool is_too_large = *number > limit.most;
    *number = 0;
    if (!is_required(reader, limit.column))
        return true;
    if (form == NUMBER_ROUNDED && !is_too_large)
        return csv_complain(
            &reader->csv, "%s \"%.40s\" may have been rounded; save the column with all its digits",
            limit.name, text);
    if (form == NUMBER_AMBIGUOUS)
        return csv_complain(
            &reader->csv,
            "%s \"%.40s\" may have thousands or decimals; save the column as plain digits",
            limit.name, text);
    return csv_complain(&reader->csv, "%s \"%.40s\" is not a whole number from 0 to %" PRIu64,
                        limit.name, text, limit.most);
}

static void note_time(struct trace_reader *reader, uint64_t time, uint64_t tolerance)
{
    if (time + tolerance < reader->time && !reader->has_run_backwards) {
        csv_warn(&reader->csv, "time runs backwards here, as after a sort by another column; the "
                               "figures are of the rows in this order, so sort them by time");
        reader->has_run_backwards = true;
    }
    reader->first_time = reader->has_time ? reader->first_time : time;
    reader->has_time = true;
    reader->time = MAX(reader->time, time);
}

static bool read_words(struct trace_reader *reader, const char *const *values, int *op,
                       enum memory_kind *kind)
{
    *op = parse_word(values[COLUMN_OP], TRACE_OPS);
    *kind = kind_named(values[COLUMN_KIND]);
    if (*op < 0)
        return csv_complain(&reader->csv, "op \"%.40s\" is not one of %s", values[COLUMN_OP],
                            TRACE_OPS);
    return *kind < KIND_COUNT ||
           csv_complain(&reader->csv, "kind \"%.40s\" is not " KIND_NAMES, values[COLUMN_KIND]);
}

static bool read_hexadecimal(const char *text, uint64_t *number)
{
    char *rest = NULL;
    errno = 0;
    *number = strtoull(text, &rest, 16);
    return strncasecmp(text, "0x", 2) == 0 && !*rest && errno == 0;
}

/* Older traces may have a column of that name for a purpose of their own, but they have no arrays.
 */
static bool read_shape(struct trace_reader *reader, const char *text, struct trace_row *row)
{
    return !kinds[row->memory.kind].has_shapes || !*text || read_hexadecimal(text, &row->shape) ||
           csv_complain(&reader->csv, "shape \"%.40s\" is not a number such as 0x7f00", text);
}

static bool read_own_row(struct trace_reader *reader, const char *const *values,
                         struct trace_row *row)
{
    static const struct limit limits[] = {
        {.column = COLUMN_ID, .name = "id", .most = UINT64_MAX},
        {.column = COLUMN_BYTES, .name = "bytes", .most = SIZE_POOLABLE_MAX},
        {.column = COLUMN_TIME, .name = "time_ns", .most = INT64_MAX},
        {.column = COLUMN_DEVICE, .name = "device", .most = DEVICE_LIMIT - 1},
        {.column = COLUMN_CONTEXT, .name = "context", .most = UINT64_MAX},
        {.column = COLUMN_FLAGS, .name = "flags", .most = UINT8_MAX},
        {.column = COLUMN_BYPASS, .name = "bypass", .most = 1},
        {.column = COLUMN_HELD, .name = "held_bytes", .most = INT64_MAX},
    };
    int op = 0;
    enum memory_kind kind = 0;
    uint64_t numbers[COLUMN_COUNT] = {0};
    if (!read_words(reader, values, &op, &kind))
        return false;
    for (size_t i = 0; i < sizeof limits / sizeof *limits; i++)
        if (!read_number(reader, values, limits[i], &numbers[limits[i].column]))
            return false;
    if (op <= TRACE_FREE && !*values[COLUMN_ID])
        return csv_complain(&reader->csv, "%s needs an id",
                            op == TRACE_FREE ? "a free" : "an allocation");
    if (op == TRACE_ALLOC && numbers[COLUMN_BYTES] == 0)
        return csv_complain(&reader->csv, "an allocation needs a size in bytes");

    if (numbers[COLUMN_TIME] > 0 || *values[COLUMN_TIME] == '0')
        note_time(reader, numbers[COLUMN_TIME], 0);
    *row = (struct trace_row){
        .op = (enum trace_op)op,
        .memory = memory_of(kind, (int)numbers[COLUMN_DEVICE]),
        .context = numbers[COLUMN_CONTEXT],
        .flags = kinds[kind].has_flags ? (unsigned)numbers[COLUMN_FLAGS] : 0,
        .serial = numbers[COLUMN_ID],
        .bytes = numbers[COLUMN_BYTES],
        .held = numbers[COLUMN_HELD],
        .bypass = numbers[COLUMN_BYPASS],
    };
    return read_shape(reader, values[COLUMN_SHAPE], row);
}

static bool read_pointer(struct trace_reader *reader, const char *text, uint64_t *pointer)
{
    return read_hexadecimal(text, pointer) || parse_word(text, "(nil)|0") >= 0 ||
           csv_complain(&reader->csv, "Pointer \"%.40s\" is not an address such as 0x7f00", text);
}

/* 14:21:19.998533, with no date. Early releases have a colon for the point. */
static bool parse_time_of_day(const char *text, uint64_t *time)
{
    struct tm clock = {0};
    const char *rest = strptime(text, "%H:%M:%S", &clock);
    *time = (uint64_t)((clock.tm_hour * 60 + clock.tm_min) * 60 + clock.tm_sec) * SECOND;
    if (rest && *rest && strchr(".:,", *rest))
        for (uint64_t unit = SECOND / 10; *++rest >= '0' && *rest <= '9'; unit /= 10)
            *time += (uint64_t)(*rest - '0') * unit;
    return rest && !*rest;
}

/* A thread reads the clock before its turn at the log, so only its own rows must be in order. */
static bool read_rmm_time(struct trace_reader *reader, const char *const *values)
{
    uint64_t time = 0;
    if (!parse_time_of_day(values[COLUMN_TIME], &time))
        return !is_required(reader, COLUMN_TIME) ||
               csv_complain(&reader->csv, "Time \"%.40s\" is not a time such as 14:21:19.998533",
                            values[COLUMN_TIME]);
    uint64_t later_by = (time + DAY - reader->time % DAY) % DAY;
    bool is_earlier = reader->time > 0 && later_by >= DAY - 3600ULL * SECOND;
    uint64_t thread = strtoull(values[COLUMN_THREAD], NULL, 10);
    time = is_earlier ? size_less(reader->time + later_by, DAY) : reader->time + later_by;
    note_time(reader, time, thread == reader->latest_thread ? 0 : SECOND);
    if (!is_earlier)
        reader->latest_thread = thread;
    return true;
}

static bool read_rmm_row(struct trace_reader *reader, const char *const *values,
                         struct trace_row *row)
{
    int action = parse_word(values[COLUMN_OP], RMM_ACTIONS);
    if (action < 0)
        return csv_complain(&reader->csv, "Action \"%.40s\" is not one of %s", values[COLUMN_OP],
                            RMM_ACTIONS);
    bool is_free = action == RMM_FREE || action == RMM_DEALLOCATE;
    struct limit size = {.column = COLUMN_BYTES,
                         .name = "Size",
                         .most = action == RMM_FAILURE ? UINT64_MAX : SIZE_POOLABLE_MAX};
    *row = (struct trace_row){.op = is_free ? TRACE_FREE : TRACE_ALLOC};
    if (!read_pointer(reader, values[COLUMN_ID], &row->serial) ||
        !read_number(reader, values, size, &row->bytes) ||
        (trace_has(reader, COLUMN_TIME) && !read_rmm_time(reader, values)))
        return false;
    if (action == RMM_ALLOCATE && !*values[COLUMN_BYTES])
        return csv_complain(&reader->csv, "an allocation needs a Size");
    /* A failure, or an empty buffer, takes no memory. */
    bool is_nothing =
        action == RMM_FAILURE || row->serial == 0 || (*values[COLUMN_BYTES] && row->bytes == 0);
    return !is_nothing;
}

/* False if the line is no event, or after a complaint. */
static bool read_row(struct trace_reader *reader, char *line, struct trace_row *row)
{
    const char *fields[CSV_FIELD_LIMIT];
    size_t count = csv_split(line, reader->separator, fields);
    reader->csv.may_be_truncated = count <= reader->field_count;
    if (count != reader->field_count)
        return csv_complain(&reader->csv, "the header has %zu fields, but this line has %zu",
                            reader->field_count, count);
    const char *values[COLUMN_COUNT];
    for (size_t column = 0; column < COLUMN_COUNT; column++)
        values[column] = reader->positions[column] >= 0 ? fields[reader->positions[column]] : "";
    return (reader->is_rmm ? read_rmm_row : read_own_row)(reader, values, row);
}

/* A job that is killed can leave half a number. */
static void warn_if_cut(const struct trace_reader *reader, const struct trace_row *row)
{
    if (reader->csv.is_unfinished && row->op == TRACE_ALLOC &&
        (size_t)reader->positions[COLUMN_BYTES] == reader->field_count - 1)
        csv_warn(&reader->csv, "the last line has no end, so its size may be cut short");
}

/* A comment may be a row whose first cell is a label such as #1, or a spreadsheet's #N/A. */
static void warn_if_row(const struct trace_reader *reader, char *comment)
{
    const char *fields[CSV_FIELD_LIMIT];
    if (reader->separator && csv_split(comment, reader->separator, fields) == reader->field_count &&
        parse_word(fields[reader->positions[COLUMN_OP]], TRACE_OPS "|" RMM_ACTIONS) >= 0)
        csv_warn(&reader->csv, "this row starts with #, and so is ignored as a comment");
}

bool trace_read(struct trace_reader *reader, struct trace_row *row)
{
    bool saw_text = false;
    for (char *line = NULL; !reader->csv.failed && (line = csv_read_line(&reader->csv));) {
        const char *comment = csv_comment(line);
        if (comment) {
            check_version(reader, comment);
            warn_if_row(reader, line);
        } else if (!reader->separator) {
            saw_text = read_header(reader, line);
        } else if (read_row(reader, line, row)) {
            warn_if_cut(reader, row);
            return true;
        }
    }
    if (reader->csv.failed || reader->separator)
        return false;
    return saw_text ? complain_of_no_header(reader)
                    : csv_complain(&reader->csv, "the trace is empty");
}
