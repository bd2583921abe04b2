/* gpupool check. It stays as the parent, so that no script can turn a fault into a pass. */
#include "command/common/command.h"
#include "command/common/scratch.h"
#include "command/programs/child.h"
#include "command/programs/preload.h"
#include "command/programs/program.h"
#include "config/launched.h"

#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* The library would only warn of a bad value, and go on with that check off. */
static bool turn_checks_on(void)
{
    static const char *const checks[][2] = {
        {"GPUPOOL_STACKS", "64"},   {"GPUPOOL_QUARANTINE", "256M"}, {"GPUPOOL_GUARD", "256"},
        {"GPUPOOL_FILL", "poison"}, {"GPUPOOL_EXITCODE", "1"},
    };
    for (size_t i = 0; i < sizeof checks / sizeof *checks; i++) {
        const char *name = checks[i][0];
        const char *given = getenv(name) ?: "";
        const char *value = given[strspn(given, " \t\r\n")] ? given : checks[i][1];
        const char *problem = option_set(&settings, option_nearest(name, strlen(name)), value);
        if (problem) {
            log_to_stderr("%s=\"%.200s\" %s", name, value, problem);
            return false;
        }
        setenv(name, value, true);
    }
    return true;
}

/* Of a program that ended with status 0. */
static int judge(const char *name, bool has_faults, const struct lost_preload *lost)
{
    if (has_faults && settings.exit_code) {
        log_to_stderr("%s ended with status 0, but CUDA memory was leaked or misused", name);
        return (int)settings.exit_code;
    }
    if (!*lost->name)
        return EXIT_SUCCESS;
    log_to_stderr("the preload did not take: %s loaded CUDA without gpupool, and was not checked",
                  lost->name);
    return EXIT_CANNOT_PRELOAD;
}

int verb_check(const struct arguments *arguments)
{
    char **command = arguments->operands;
    char folder[PATH_MAX];
    char mark[PATH_MAX + 8];
    if (!turn_checks_on())
        return EXIT_USAGE;
    if (!program_takes_preload(command[0]) || !preload_add() || !scratch_make_folder(folder))
        return EXIT_CANNOT_PRELOAD;
    snprintf(mark, sizeof mark, "%s/fault", folder);
    setenv(FAULT_MARK_VARIABLE, mark, true);

    child_relay_signals();
    pid_t child = child_fork();
    if (child == 0)
        _exit(program_launch(command));
    struct lost_preload lost = {0};
    int status = child > 0 ? child_await(child, &lost) : W_EXITCODE(EXIT_CANNOT_RUN, 0);
    bool has_faults = access(mark, F_OK) == 0;
    scratch_remove_folder(folder);
    if (WIFEXITED(status))
        return WEXITSTATUS(status) ?: judge(command[0], has_faults, &lost);
    child_end_by_signal(WTERMSIG(status));
    return 128 + WTERMSIG(status);
}
