#include "config/ancestors.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static FILE *open_about(pid_t process, const char *name)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/%s", process, name);
    return fopen(path, "rec");
}

bool ancestor_is_readable(pid_t process)
{
    FILE *file = open_about(process, "environ");
    return file && fclose(file) == 0;
}

pid_t ancestor_parent(pid_t process)
{
    FILE *file = open_about(process, "status");
    if (!file)
        return 0;
    char *line = NULL;
    long parent = 0;
    for (size_t capacity = 0; !parent && getline(&line, &capacity, file) > 0;)
        if (strncmp(line, "PPid:", strlen("PPid:")) == 0)
            parent = strtol(line + strlen("PPid:"), NULL, 10);
    free(line);
    fclose(file);
    return (pid_t)parent;
}

bool ancestor_has_same(pid_t process, const char *variable)
{
    const char *value = getenv(variable);
    FILE *file = value ? open_about(process, "environ") : NULL;
    if (!file)
        return false;
    char *entry = NULL;
    size_t length = strlen(variable);
    bool found = false;
    bool is_wiped = true;
    for (size_t capacity = 0; !found && getdelim(&entry, &capacity, '\0', file) > 0;) {
        is_wiped &= !strchr(entry, '=');
        found = strncmp(entry, variable, length) == 0 && entry[length] == '=' &&
                strcmp(entry + length + 1, value) == 0;
    }
    free(entry);
    fclose(file);
    return found || is_wiped;
}
