/* Reading a verb's command line, where --device-split stands for GPUPOOL_DEVICE_SPLIT. */
#pragma once

#include "command/syntax.h"

enum parse_result { PARSED, PARSED_HELP, PARSED_HELP_ALL, PARSE_ERROR };

/* `words` follow the verb, and end with NULL. A mistake is explained on stderr. */
enum parse_result arguments_read(const struct verb *verb, char **words,
                                 struct arguments *arguments);
