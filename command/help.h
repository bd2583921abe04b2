/* The command's help. */
#pragma once

#include "command/syntax.h"

#include <stdio.h>

/* `verbs` ends with a NULL name. */
void help_print_verbs(FILE *stream, const struct verb *verbs);

void help_print_usage(FILE *stream, const struct verb *verb);

/* Prints the verb's own flags, and then its main settings or all that it takes. */
void help_print(const struct verb *verb, bool shows_all);
