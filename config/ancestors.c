#include "config/ancestors.h"

#include "base/kernel_text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static FILE *open_environment(pid_t process)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/environ", process);
    return fopen(path, "rec");
}

bool ancestor_is_readable(pid_t process)
{
    FILE *file = open_environment(process);
    return file && fclose(file) == 0;
}

pid_t ancestor_parent(pid_t process)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/%d", process);
    size_t parent = kernel_text_sum(path, "status", "PPid:", NULL);
    return parent == NO_FIGURE ? 0 : (pid_t)parent;
}

bool ancestor_has_same(pid_t process, const char *variable)
{
    const char *value = getenv(variable);
    FILE *file = value ? open_environment(process) : NULL;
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
