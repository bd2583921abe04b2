#include "command/traces/python.h"

#include "command/common/command.h"

#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define PYTHON_IN_PATH "python3"

enum ability { CANNOT_START, LACKS_MATPLOTLIB, CAN_DRAW };

int python_start(const char *python, const char *script, const char *argument, int input,
                 pid_t *process)
{
    /* With -c, Python would import whatever is in the current folder. */
    char *code = NULL;
    if (asprintf(&code, "import sys; sys.path = [f for f in sys.path if f]; %s", script) < 0)
        out_of_memory();
    const char *words[] = {python, "-c", code, argument, NULL};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
    int error = posix_spawnp(process, python, &actions, NULL, (char *const *)words, environ);
    posix_spawn_file_actions_destroy(&actions);
    free(code);
    return error;
}

static enum ability ability_of(const char *python)
{
    static const char script[] =
        "import importlib.util; sys.exit(not importlib.util.find_spec('matplotlib'))";
    pid_t process = 0;
    int status = 0;
    if (python_start(python, script, NULL, STDIN_FILENO, &process) != 0 ||
        waitpid(process, &status, 0) < 0)
        return CANNOT_START;
    return status == 0 ? CAN_DRAW : LACKS_MATPLOTLIB;
}

/* The path of `name` in the command's folder, until the next call; or NULL if it is not there. */
static const char *beside_the_command(const char *name)
{
    static char path[2 * PATH_MAX];
    if (!realpath("/proc/self/exe", path))
        return NULL;
    snprintf(strrchr(path, '/'), PATH_MAX, "/%s", name);
    return access(path, F_OK) == 0 ? path : NULL;
}

/*
 * A python3 beside the command counts only in an environment, since in /usr/bin it is there by
 * chance. Anywhere else, pip has written its own Python into the #! line of the wheel's script.
 */
static const char *find_installed(void)
{
    bool is_environment =
        beside_the_command("../pyvenv.cfg") || beside_the_command("../conda-meta");
    const char *python = is_environment ? beside_the_command("python3") : NULL;
    return python ?: beside_the_command(".gpupool-python");
}

const char *python_choose(void)
{
    const char *installed = find_installed();
    enum ability ability = installed ? ability_of(installed) : CANNOT_START;
    bool stands_in = ability == CANNOT_START ||
                     (ability == LACKS_MATPLOTLIB && ability_of(PYTHON_IN_PATH) == CAN_DRAW);
    return stands_in ? PYTHON_IN_PATH : installed;
}
