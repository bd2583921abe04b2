#include "tests/support/check.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* tests/runner/check.sh reads the status and the line. */
enum { EXIT_SKIPPED = 77 };

void check_skip(const char *reason)
{
    fprintf(stderr, "skipped: %s\n", reason);
    exit(EXIT_SKIPPED);
}

void check_fail(uint64_t actual, uint64_t expected, const char *text, const char *file, int line)
{
    fprintf(stderr, "%s:%d: %s is %" PRIu64 ", not %" PRIu64 "\n", file, line, text, actual,
            expected);
    _exit(1);
}
