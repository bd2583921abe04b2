/* The user's program, before it starts. */
#pragma once

#include <stdbool.h>

/* The verb in use, for the examples in messages. */
extern const char *program_verb;

/* Whether the path is that of a file that this user may run. */
bool program_is_at(const char *path);

/* Whether the program's file lets the loader apply LD_PRELOAD. If not, says why. */
bool program_takes_preload(const char *name);

/* Replaces this process. If that fails, says why and returns the exit status to end with. */
int program_exec(char **command);

/* Calls program_exec(), and has the library say so if the program makes no allocation. */
int program_launch(char **command);
