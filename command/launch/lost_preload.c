#include "command/launch/lost_preload.h"

#include "command/launch/preload.h"

#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static FILE *open_part(pid_t process, const char *part)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/%s", process, part);
    return fopen(path, "re");
}

/* A listing that the process's end cut short does not get as far as the stack. */
static bool is_unhooked(pid_t process)
{
    FILE *maps = open_part(process, "maps");
    if (!maps)
        return false;
    bool has_driver = false;
    bool has_library = false;
    bool is_whole = false;
    for (char line[PATH_MAX]; fgets(line, sizeof line, maps);) {
        has_driver |= strstr(line, "/libcuda.so") != NULL;
        has_library |= preload_is_gpupool(line);
        is_whole |= strstr(line, "[stack]") != NULL;
    }
    fclose(maps);
    return has_driver && !has_library && is_whole;
}

static void note_name(struct lost_preload *lost, pid_t process)
{
    FILE *file = open_part(process, "comm");
    if (file && fgets(lost->name, sizeof lost->name, file))
        lost->name[strcspn(lost->name, "\n")] = '\0';
    if (file)
        fclose(file);
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as the tree of processes
void lost_preload_look_for(struct lost_preload *lost, pid_t process)
{
    if (*lost->name)
        return;
    if (is_unhooked(process))
        note_name(lost, process);

    char pattern[64];
    glob_t lists;
    snprintf(pattern, sizeof pattern, "/proc/%d/task/*/children", process);
    if (glob(pattern, GLOB_NOSORT, NULL, &lists) != 0)
        return;
    for (size_t i = 0; i < lists.gl_pathc; i++) {
        FILE *list = fopen(lists.gl_pathv[i], "re");
        for (char child[16]; list && fscanf(list, "%15s", child) == 1;)
            lost_preload_look_for(lost, (pid_t)strtol(child, NULL, 10));
        if (list)
            fclose(list);
    }
    globfree(&lists);
}
