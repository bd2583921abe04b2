#include "tests/support/check.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

void check_fail(uint64_t actual, uint64_t expected, const char *text, const char *file, int line)
{
    fprintf(stderr, "%s:%d: %s is %" PRIu64 ", not %" PRIu64 "\n", file, line, text, actual,
            expected);
    _exit(1);
}
