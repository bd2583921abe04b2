/* An answer is a line with the offset, and then two for each place: FUNCTION and FILE:LINE. */
#include "report/symbols/addr2line.h"

#include "report/io/log.h"
#include "report/symbols/tool.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { PATIENCE_SECONDS = 20, LEADING_WORDS = 4 };

/* Binutils' or LLVM's. One that is missing or has hung is not tried again. */
static char *run_either_tool(char **arguments)
{
    static char tools[][16] = {"addr2line", "llvm-addr2line"};
    static bool has_given_up;
    if (has_given_up)
        return NULL;
    errno = ENOENT;
    for (size_t i = 0; i < sizeof tools / sizeof *tools && errno == ENOENT; i++) {
        arguments[0] = tools[i];
        char *output = tool_run(arguments, PATIENCE_SECONDS);
        if (output)
            return output;
    }
    has_given_up = errno == ENOENT || errno == ETIMEDOUT;
    if (errno == ETIMEDOUT)
        log_warning("no files and lines: %s took more than %d s", arguments[0], PATIENCE_SECONDS);
    else if (errno == ENOENT)
        log_warning("no files and lines: addr2line, from binutils, is not in PATH");
    else
        log_warning("no files and lines: cannot run %s: %s", arguments[0], strerror(errno));
    return NULL;
}

static char *output_for(const char *path, const uintptr_t *offsets, size_t count)
{
    char numbers[ADDR2LINE_BATCH][sizeof "0x" + 2 * sizeof *offsets];
    char *arguments[LEADING_WORDS + ADDR2LINE_BATCH + 1] = {NULL, (char[]){"-aCfi"}, (char[]){"-e"},
                                                            (char *)path};
    for (size_t i = 0; i < count; i++) {
        snprintf(numbers[i], sizeof numbers[i], "%#" PRIxPTR, offsets[i]);
        arguments[LEADING_WORDS + i] = numbers[i];
    }
    return run_either_tool(arguments);
}

void addr2line_ask(const char *path, const uintptr_t *offsets, size_t count, char **answers)
{
    char *output = output_for(path, offsets, count);
    char *rest = output;
    for (size_t i = 0; i < count && rest; i++) {
        char *start = NULL;
        if (strtoull(rest, &start, 16) != offsets[i] || *start != '\n')
            break;
        rest = strstr(start, "\n0x");
        if (rest)
            *rest++ = '\0';
        answers[i] = strdup(*start ? start + 1 : start);
    }
    free(output);
}

/* What is unknown reads "??" or "?". A discriminator may follow the line's number. */
bool addr2line_next_location(char **answer, struct source_location *location)
{
    const char *function = strsep(answer, "\n");
    char *file = strsep(answer, "\n");
    char *colon = file ? strrchr(file, ':') : NULL;
    if (!colon)
        return false;
    *colon = '\0';
    location->function = strcmp(function, "??") == 0 ? NULL : function;
    location->line = (int)strtol(colon + 1, NULL, 10);
    location->file = location->line > 0 ? file : NULL;
    return true;
}
