#include "config/suppression_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define BLANKS " \t"

struct bytes {
    unsigned char *start;
    size_t length;
};

/* Stops just past the limit, as the file may be a device with no end. */
static const char *read_bytes(const char *path, struct bytes *bytes)
{
    /* Opening must not wait for a FIFO's writer, but reading must. */
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
    if (file < 0)
        return strerror(errno);
    fcntl(file, F_SETFL, 0);
    ssize_t got = 0;
    do {
        got = read(file, bytes->start + bytes->length, SUPPRESSION_FILE_MAX + 1 - bytes->length);
        bytes->length += got > 0 ? (size_t)got : 0;
    } while (got > 0 || (got < 0 && errno == EINTR));
    const char *problem = got < 0 ? strerror(errno) : NULL;
    close(file);
    return bytes->length > SUPPRESSION_FILE_MAX ? "it is larger than 1 MiB" : problem;
}

static char *put_utf8(char *out, unsigned code)
{
    static const unsigned char leads[] = {0, 0xc0, 0xe0, 0xf0};
    int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    *out++ = (char)(leads[more] | code >> 6 * more);
    while (more-- > 0)
        *out++ = (char)(0x80 | (code >> 6 * more & 0x3f));
    return out;
}

/* Windows PowerShell writes UTF-16. iconv() would load a module into the host for it. */
static char *from_utf16(struct bytes bytes, char *out)
{
    size_t high = bytes.start[0] == 0xff;
    unsigned first_half = 0;
    for (size_t i = 0; i + 1 < bytes.length; i += 2) {
        unsigned unit = (unsigned)bytes.start[i + high] << 8 | bytes.start[i + 1 - high];
        if ((unit & 0xfc00) == 0xd800)
            first_half = unit & 0x3ff;
        else if ((unit & 0xfc00) == 0xdc00)
            out = put_utf8(out, 0x10000 + (first_half << 10 | (unit & 0x3ff)));
        else
            out = put_utf8(out, unit);
    }
    return out;
}

static const char *decode(struct bytes bytes, char *text)
{
    bool is_utf16 = bytes.length >= 2 && (memcmp(bytes.start, "\xff\xfe", 2) == 0 ||
                                          memcmp(bytes.start, "\xfe\xff", 2) == 0);
    char *end = is_utf16 ? from_utf16(bytes, text) : mempcpy(text, bytes.start, bytes.length);
    *end = '\0';
    return text + strlen(text) < end ? "it is not text" : NULL;
}

/* Cuts the first line off `text`, and returns it without the blanks around it. */
static char *take_line(char **text)
{
    char *line = *text;
    char *end = line + strcspn(line, "\r\n");
    *text = end + (end[0] != '\0') + (end[0] == '\r' && end[1] == '\n');
    while (end > line && strchr(BLANKS, end[-1]))
        end--;
    *end = '\0';
    /* Files that were joined have a byte order mark at the start of each. */
    if (strncmp(line, "\xef\xbb\xbf", 3) == 0)
        line += 3;
    return line + strspn(line, BLANKS);
}

static const char *pattern_in(const char *line, enum suppression_type *type)
{
    static const char *const prefixes[SUPPRESSION_TYPE_COUNT] = {
        [SUPPRESS_LEAK] = "leak:", [SUPPRESS_MISUSE] = "misuse:"};
    for (*type = 0; *type < SUPPRESSION_TYPE_COUNT; ++*type) {
        size_t length = strlen(prefixes[*type]);
        if (strncmp(line, prefixes[*type], length) == 0) {
            line += length + strspn(line + length, BLANKS);
            return *line ? line : NULL;
        }
    }
    return NULL;
}

static void parse(const char *path, char *text, pattern_taker *take, options_printer *warn)
{
    const char *first_bad = NULL;
    size_t first_number = 0;
    size_t bad_count = 0;
    for (size_t number = 1; *text; number++) {
        const char *line = take_line(&text);
        enum suppression_type type = SUPPRESS_LEAK;
        const char *pattern = pattern_in(line, &type);
        if (pattern) {
            take(type, pattern);
        } else if (*line && *line != '#' && bad_count++ == 0) {
            first_bad = line;
            first_number = number;
        }
    }
    if (first_bad)
        warn("GPUPOOL_SUPPRESSIONS: %.500s:%zu: \"%.200s\" is not leak:PATTERN or "
             "misuse:PATTERN; ignoring %zu such line%s",
             path, first_number, first_bad, bad_count, bad_count == 1 ? "" : "s");
}

void suppression_file_read(const char *path, pattern_taker *take, options_printer *warn)
{
    struct bytes bytes = {.start = malloc(SUPPRESSION_FILE_MAX + 1)};
    char *text = malloc(2 * SUPPRESSION_FILE_MAX + 1);
    const char *problem = "the host is out of memory";
    if (bytes.start && text)
        problem = read_bytes(path, &bytes) ?: decode(bytes, text);
    if (problem)
        warn("cannot read GPUPOOL_SUPPRESSIONS=\"%.800s\": %s; ignoring it", path, problem);
    else
        parse(path, text, take, warn);
    free(bytes.start);
    free(text);
}

bool suppression_matches(const char *pattern, const char *text)
{
    bool at_start = *pattern == '^';
    pattern += at_start;
    for (;; at_start = false) {
        size_t length = strcspn(pattern, "*$");
        size_t left = strlen(text);
        if (length > left)
            return false;
        /* The earliest match of each piece leaves the most for the rest. */
        const char *from = pattern[length] == '$' ? text + left - length : text;
        const char *found = memmem(from, strlen(from), pattern, length);
        if (!found || (at_start && found != text))
            return false;
        if (pattern[length] != '*')
            return true;
        text = found + length;
        pattern += length + 1;
    }
}
