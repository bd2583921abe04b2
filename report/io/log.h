/* The library's only output: whole lines, to stderr or the log file, never harming the host. */
#pragma once

#include "config/options.h"

#define LOG_FORMAT(position) __attribute__((format(printf, position, (position) + 1)))

void log_line(enum verbosity level, const char *format, ...) LOG_FORMAT(2);
void log_warning(const char *format, ...) LOG_FORMAT(1);

/* Prints what the user asked to see on stderr, whatever the settings. */
void log_to_stderr(const char *format, ...) LOG_FORMAT(1);

/*
 * A thread's lines between log_begin() and log_end() go out together, so that no other thread or
 * rank comes between them. The thread cannot be cancelled meanwhile, and gets its errno back.
 */
void log_begin(void);
void log_end(void);

/* Keeps a user's text from starting a new line or steering a terminal. Returns the text's end. */
char *log_replace_controls(char *text);
