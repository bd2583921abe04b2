/* The input as a suppression file, whose patterns must match what fnmatch() says they do. */
#include "config/suppression_file.h"
#include "tests/fuzz/fuzz.h"

#include <fnmatch.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

static void check_pattern(enum suppression_type type, const char *pattern)
{
    static const char text[] = "aab::make_table(aba)";
    assert(type < SUPPRESSION_TYPE_COUNT && *pattern && !strpbrk(pattern, "\r\n"));
    bool matches = suppression_matches(pattern, text);
    bool at_start = *pattern == '^';
    size_t length = strcspn(pattern + at_start, "$");
    char glob[64];
    if (strpbrk(pattern, "?[") || length > sizeof glob - 3)
        return;
    snprintf(glob, sizeof glob, "%s%.*s%s", at_start ? "" : "*", (int)length, pattern + at_start,
             pattern[at_start + length] ? "" : "*");
    assert(matches == (fnmatch(glob, text, FNM_NOESCAPE) == 0));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char path[32];
    int file = memfd_create("suppressions", 0);
    assert(write(file, data, size) == (ssize_t)size);
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    messages = 0;
    suppression_file_read(path, check_pattern, log_to_stderr);
    assert(messages <= 1);
    close(file);
    return 0;
}
