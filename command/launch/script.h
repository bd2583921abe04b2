/* A file that the user named as the program, and that needs an interpreter. */
#pragma once

#include <stdbool.h>

struct script {
    char interpreter[256];    /* a command for the file, from its #! line or its suffix; or empty */
    bool has_first_line;      /* the interpreter is from a #! line */
    bool has_carriage_return; /* at the end of that line, where the kernel takes it for a letter */
};

/* Without a #! line, the interpreter of Python is python3. */
struct script script_read(const char *path);

/* Whether the file has no #! line and is for another language, so that sh must not be given it. */
bool script_is_foreign_to_sh(const struct script *script);
