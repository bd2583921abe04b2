/* The Python in which plot draws. */
#pragma once

#include <sys/types.h>

/* The Python that gpupool was installed with. PATH's python3 stands in if that one cannot draw. */
const char *python_choose(void);

/* Runs `script` on the file `input`. `argument` may be NULL. Returns 0, or an errno. */
int python_start(const char *python, const char *script, const char *argument, int input,
                 pid_t *process);
