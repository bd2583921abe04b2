#include "command/common/print.h"

#include "command/common/command.h"

#include <stdarg.h>
#include <stdio.h>

void print_line(const char *format, ...)
{
    char *line = NULL;
    va_list arguments;
    va_start(arguments, format);
    if (vasprintf(&line, format, arguments) < 0)
        out_of_memory();
    va_end(arguments);
    log_replace_controls(line);
    puts(line);
    free(line);
}
