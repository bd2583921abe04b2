#include "report/render/pprof.h"

#include "report/io/utf8.h"
#include "report/render/gzip.h"

#include <stdlib.h>
#include <string.h>

/* The numbers of the fields, by message. */
enum {
    PROFILE_SAMPLE_TYPE = 1,
    PROFILE_SAMPLE,
    PROFILE_MAPPING,
    PROFILE_LOCATION,
    PROFILE_FUNCTION,
    PROFILE_STRING,
    PROFILE_TIME = 9,
    PROFILE_DURATION,
    PROFILE_COMMENT = 13,
    PROFILE_DEFAULT_TYPE,
};
enum { TYPE_NAME = 1, TYPE_UNIT };
enum { SAMPLE_LOCATION = 1, SAMPLE_VALUE, SAMPLE_LABEL };
enum {
    MAPPING_ID = 1,
    MAPPING_FILE = 5,
    MAPPING_HAS_FUNCTIONS = 7,
    MAPPING_HAS_FILES,
    MAPPING_HAS_LINES
};
enum { LOCATION_ID = 1, LOCATION_MAPPING, LOCATION_LINE = 4 };
enum { FUNCTION_ID = 1, FUNCTION_NAME, FUNCTION_FULL_NAME, FUNCTION_FILE };

enum { WIRE_NUMBER = 0, WIRE_BYTES = 2, NUMBER_SIZE = 11, ONLY_MAPPING = 1 };

static const char *const types[MEASURE_COUNT][2] = {
    [PEAK_BYTES] = {"peak_bytes", "bytes"},
    [PEAK_BLOCKS] = {"peak_blocks", "count"},
    [ALLOCATIONS] = {"allocations", "count"},
    [ALLOCATED_BYTES] = {"allocated_bytes", "bytes"},
    [SHORT_LIVED] = {"short_lived", "count"},
    [CALL_TIME] = {"time", "nanoseconds"},
    [LEFT_BYTES] = {"left_bytes", "bytes"},
    [LEFT_BLOCKS] = {"left_blocks", "count"},
    [COPIES] = {"copies", "count"},
    [COPIED_BYTES] = {"copied_bytes", "bytes"},
    [COPY_TIME] = {"copy_time", "nanoseconds"},
};

/* The fields of a message may come in any order, so each string is written as it is needed. */
struct writer {
    FILE *stream;
    uint64_t string_count;
    size_t length;
    uint8_t
        message[(RESOLVED_DEPTH_MAX + 2 * MEASURE_COUNT) * NUMBER_SIZE]; /* the one being built */
};

static void put_varint(struct writer *writer, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        writer->message[writer->length++] = (uint8_t)(value | 0x80);
    writer->message[writer->length++] = (uint8_t)value;
}

static void put_number(struct writer *writer, unsigned field, uint64_t value)
{
    put_varint(writer, field << 3 | WIRE_NUMBER);
    put_varint(writer, value);
}

/* A message of two numbers, in fields 1 and 2, inside the one being built. */
static void put_pair(struct writer *writer, unsigned field, uint64_t first, uint64_t second)
{
    put_varint(writer, field << 3 | WIRE_BYTES);
    size_t start = ++writer->length;
    put_number(writer, 1, first);
    put_number(writer, 2, second);
    writer->message[start - 1] = (uint8_t)(writer->length - start);
}

/* Writes a field of the profile, at once, while a message may be under way. */
static void write_bytes(struct writer *writer, unsigned field, const void *bytes, size_t size)
{
    size_t start = writer->length;
    put_varint(writer, field << 3 | WIRE_BYTES);
    put_varint(writer, size);
    fwrite(writer->message + start, 1, writer->length - start, writer->stream);
    fwrite(bytes, 1, size, writer->stream);
    writer->length = start;
}

static void finish(struct writer *writer, unsigned field)
{
    write_bytes(writer, field, writer->message, writer->length);
    writer->length = 0;
}

/* Writes a text, and returns its number in the table of strings, where 0 is the empty one. */
static uint64_t string(struct writer *writer, const char *text)
{
    char *valid = text ? utf8_repair(text) : NULL;
    if (!valid)
        return 0;
    write_bytes(writer, PROFILE_STRING, valid, strlen(valid));
    free(valid);
    return writer->string_count++;
}

/* pprof would otherwise look for the program's symbols. */
static void write_mapping(struct writer *writer, const char *program)
{
    put_number(writer, MAPPING_ID, ONLY_MAPPING);
    put_number(writer, MAPPING_FILE, string(writer, program));
    for (unsigned field = MAPPING_HAS_FUNCTIONS; field <= MAPPING_HAS_LINES; field++)
        put_number(writer, field, true);
    finish(writer, PROFILE_MAPPING);
}

/* pprof demangles a name that equals the full one, which would leave nothing of "<module>". */
static void write_location(struct writer *writer, const struct cached_location *location)
{
    bool is_shortened = location->function && strcmp(location->function, location->name) != 0;
    put_number(writer, FUNCTION_ID, location->id + 1);
    put_number(writer, FUNCTION_NAME, string(writer, location->name));
    put_number(writer, FUNCTION_FULL_NAME,
               string(writer, is_shortened ? location->function : NULL));
    put_number(writer, FUNCTION_FILE, string(writer, location->file));
    finish(writer, PROFILE_FUNCTION);
    put_number(writer, LOCATION_ID, location->id + 1);
    put_number(writer, LOCATION_MAPPING, ONLY_MAPPING);
    put_pair(writer, LOCATION_LINE, location->id + 1, (uint64_t)location->line);
    finish(writer, PROFILE_LOCATION);
}

static void put_label(struct writer *writer, const char *key, const char *text)
{
    uint64_t key_number = string(writer, key);
    put_pair(writer, SAMPLE_LABEL, key_number, string(writer, text));
}

static void write_sample(struct writer *writer, const struct sample *sample,
                         const struct resolved_stack *stack)
{
    for (size_t i = 0; i < stack->count; i++)
        put_number(writer, SAMPLE_LOCATION, stack->levels[i].location->id + 1);
    for (size_t measure = 0; measure < MEASURE_COUNT; measure++)
        put_number(writer, SAMPLE_VALUE, sample->values[measure]);
    if (!sample_is_copy(sample))
        put_label(writer, "memory", resolved_profile_space_name(space_of(sample->memory)).chars);
    put_label(writer, "kind", resolved_profile_kind_of(sample));
    finish(writer, PROFILE_SAMPLE);
}

static void put_last_failure(struct writer *writer, const struct resolved_profile *resolved)
{
    const struct post_mortem *post_mortem = resolved_profile_last_post_mortem(resolved);
    if (!post_mortem)
        return;
    struct sentence request = {.chars = "Out of memory: "};
    sentence_append(&request, "%s.",
                    resolved_profile_failure(resolved, post_mortem->shortage.failure).chars);
    put_number(writer, PROFILE_COMMENT, string(writer, request.chars));
    if (*post_mortem->cause.chars)
        put_number(writer, PROFILE_COMMENT, string(writer, post_mortem->cause.chars));
}

/* Writes the numbers that are fields of the profile itself. */
static void write_metadata(struct writer *writer, const struct resolved_profile *resolved)
{
    put_number(writer, PROFILE_TIME, resolved->profile->process.started);
    put_number(writer, PROFILE_DURATION, resolved->profile->record->duration);
    put_number(writer, PROFILE_DEFAULT_TYPE, string(writer, types[PEAK_BYTES][0]));
    put_last_failure(writer, resolved);
    for (const char *const *note = resolved->notes; *note; note++)
        put_number(writer, PROFILE_COMMENT, string(writer, *note));
    fwrite(writer->message, 1, writer->length, writer->stream);
}

static void write_message(FILE *stream, const struct resolved_profile *resolved)
{
    static struct writer writer; /* too large for a small stack */
    writer.stream = stream;
    writer.string_count = writer.length = 0;
    string(&writer, "");
    for (size_t measure = 0; measure < MEASURE_COUNT; measure++) {
        put_number(&writer, TYPE_NAME, string(&writer, types[measure][0]));
        put_number(&writer, TYPE_UNIT, string(&writer, types[measure][1]));
        finish(&writer, PROFILE_SAMPLE_TYPE);
    }
    write_mapping(&writer, resolved->profile->process.program);
    for (size_t i = 0; i < resolved->profile->count; i++)
        write_sample(&writer, &resolved->profile->samples[i], &resolved->stacks[i]);
    for (const struct cached_location *location = resolved->frame_cache->first; location;
         location = location->next)
        write_location(&writer, location);
    write_metadata(&writer, resolved);
}

/* Without memory for the message the file is left empty, which no reader takes for a profile. */
void pprof_write(FILE *stream, const void *resolved)
{
    char *message = NULL;
    size_t size = 0;
    FILE *memory = open_memstream(&message, &size);
    if (!memory)
        return;
    write_message(memory, resolved);
    bool failed = ferror(memory);
    if (fclose(memory) == 0 && !failed && message)
        gzip_write(stream, message, size);
    free(message);
}
