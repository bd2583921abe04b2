#include "report/record/record_file.h"

#include "base/hash.h"
#include "report/io/output.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

const char *record_prefix(const struct record *record)
{
    const char *text = ((const struct process_record *)(record + 1))->texts;
    for (size_t i = 0; i < PROCESS_PREFIX; i++)
        text += strlen(text) + 1;
    return text;
}

static uint64_t record_checksum(const struct record *record)
{
    uint64_t sum = 0;
    for (size_t at = 0; at < record->length; at += sizeof sum) {
        uint64_t word = 0;
        if (at != offsetof(struct record, checksum))
            memcpy(&word, (const char *)record + at, sizeof word);
        sum = hash_append(sum, word);
    }
    return sum;
}

int record_file_write(struct record *record, const char *prefix)
{
    char *path = NULL;
    if (asprintf(&path, "%s" RECORD_SUFFIX, prefix) < 0)
        return ENOMEM;
    record->is_withdrawn = false;
    record->checksum = record_checksum(record);
    int error = *prefix ? output_replace(path, (const char *)record, record->length) : ENAMETOOLONG;
    free(path);
    return error;
}

static const char *problem_with_header(const struct record *header, size_t size)
{
    if (size == 0)
        return "it is empty";
    if (memcmp(header->magic, RECORD_MAGIC, MIN(size, sizeof header->magic)) != 0)
        return "it is not a profile's record, whose name ends in " RECORD_SUFFIX;
    if (size < sizeof *header)
        return "it is cut short";
    if (header->version > RECORD_VERSION)
        return "it has a later version of the format, and needs a newer gpupool";
    bool is_sound = header->version > 0 && header->length >= sizeof *header &&
                    header->length <= RECORD_LIMIT && header->length % RECORD_ALIGNMENT == 0;
    return is_sound ? NULL : "it is damaged: its header is impossible";
}

/* The header is read before the rest, as a running process may be adding entries. */
static const char *read_from(FILE *file, struct record **record)
{
    struct record header;
    size_t size = fread(&header, 1, sizeof header, file);
    const char *problem = ferror(file) ? strerror(errno) : problem_with_header(&header, size);
    if (problem)
        return problem;
    *record = malloc(header.length);
    if (!*record)
        return strerror(ENOMEM);
    **record = header;
    size_t rest = header.length - sizeof header;
    if (fread(*record + 1, 1, rest, file) == rest)
        return NULL;
    return ferror(file) ? strerror(errno) : "it is cut short";
}

static const char *problem_with_whole(const struct record *record, FILE *file, bool is_shared)
{
    if (is_shared)
        return record->is_withdrawn ? "its process has withdrawn it" : NULL;
    if (record->checksum != record_checksum(record))
        return "it is damaged: its checksum is wrong";
    return fgetc(file) == EOF ? NULL : "it has more after its end, as if two files were joined";
}

static const char *load(const char *path, bool is_shared, struct record **record)
{
    *record = NULL;
    FILE *file = fopen(path, "re");
    if (!file)
        return strerror(errno);
    setbuf(file, NULL);
    const char *problem = read_from(file, record);
    if (*record && !problem)
        problem = problem_with_whole(*record, file, is_shared);
    fclose(file);
    if (problem) {
        free(*record);
        *record = NULL;
    }
    return problem;
}

const char *record_file_load(const char *path, struct record **record)
{
    return load(path, false, record);
}

const char *record_file_load_shared(const char *path, struct record **record)
{
    return load(path, true, record);
}
