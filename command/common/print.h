/* Lines of a result that have a user's text in them. */
#pragma once

#include "report/io/log.h"

/* Prints to standard output. The text cannot start a new line or steer a terminal. */
void print_line(const char *format, ...) LOG_FORMAT(1);
