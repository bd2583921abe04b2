#include "command/launch/script.h"

#include "base/prefix.h"
#include "config/parse.h"

#include <elf.h>
#include <stdio.h>
#include <string.h>

static const char *interpreter_by_suffix(const char *path)
{
    static const char *const interpreters[][2] = {
        {".py", "python3"}, {".jl", "julia"}, {".R", "Rscript"}, {".pl", "perl"},
        {".rb", "ruby"},    {".js", "node"},  {".sh", "sh"},     {".bash", "bash"},
    };
    const char *suffix = strrchr(path, '.') ?: "";
    for (size_t i = 0; i < sizeof interpreters / sizeof *interpreters; i++)
        if (strcmp(suffix, interpreters[i][0]) == 0)
            return interpreters[i][1];
    return "";
}

/* `line` follows the #!. */
static struct script from_first_line(const char *line)
{
    static const char env[] = "/usr/bin/env ";
    line += strspn(line, " \t");
    if (starts_with(line, env) && line[strlen(env)] != '-')
        line += strlen(env);
    int length = (int)strcspn(line, "\r\n");
    struct script script = {.has_first_line = true, .has_carriage_return = line[length] == '\r'};
    snprintf(script.interpreter, sizeof script.interpreter, "%.*s", length, line);
    return script;
}

struct script script_read(const char *path)
{
    struct script script = {0};
    char start[sizeof script.interpreter] = "";
    FILE *file = fopen(path, "re");
    if (!file)
        return script;
    start[fread(start, 1, sizeof start - 1, file)] = '\0';
    fclose(file);
    if (strncmp(start, "#!", 2) == 0)
        return from_first_line(start + 2);
    if (strncmp(start, ELFMAG, SELFMAG) != 0)
        snprintf(script.interpreter, sizeof script.interpreter, "%s", interpreter_by_suffix(path));
    return script;
}

bool script_is_foreign_to_sh(const struct script *script)
{
    return !script->has_first_line && *script->interpreter &&
           parse_word(script->interpreter, "sh|bash") < 0;
}
