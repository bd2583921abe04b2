/* The library's only output: whole lines, to stderr or the log file, never harming the host. */
#pragma once

#include "config/options.h"

#define LOG_FORMAT(position) __attribute__((format(printf, position, (position) + 1)))

/* Notes the directory that a relative log path refers to, before the program can leave it. */
void log_remember_directory(void);

void log_configure(const struct options *options);

void log_line(enum verbosity level, const char *format, ...) LOG_FORMAT(2);
void log_warning(const char *format, ...) LOG_FORMAT(1);

/* For what the user asked to see: on stderr, whatever the settings. */
void log_to_stderr(const char *format, ...) LOG_FORMAT(1);
