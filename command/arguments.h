/* Reading a verb's command line, where --device-split stands for GPUPOOL_DEVICE_SPLIT. */
#pragma once

#include "command/common/command.h"

/* A flag that belongs to one verb, and takes a value. */
struct flag {
    const char *name;
    char letter;    /* or 0 */
    size_t field;   /* in struct arguments */
    size_t repeats; /* if it may be given so many times, the field is an array; otherwise 0 */
};

enum operands { A_PROGRAM, A_TRACE, NO_OPERANDS };

struct verb {
    const char *name;
    int (*run)(const struct arguments *arguments);
    enum operands takes;
    struct flag flags[3];
    const char *usage, *summary, *details;
};

enum parse_result { PARSED, PARSED_HELP, PARSE_ERROR };

/* `words` follow the verb, and end with NULL. A mistake is explained on stderr. */
enum parse_result arguments_read(const struct verb *verb, char **words,
                                 struct arguments *arguments);

/* Lists the settings as flags. */
void arguments_print_settings(void);
