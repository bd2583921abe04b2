#include "tests/fuzz/fuzz.h"

#include <stdarg.h>
#include <stdio.h>

size_t messages;

/* The linker puts this wrapper in the place of log_to_stderr(). */
LOG_FORMAT(1) void __wrap_log_to_stderr(const char *format, ...)
{
    char line[4096];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    messages++;
}
