/* gpupool profile. It stays as the parent, so that the profile is there when it returns. */
#include "command/common/command.h"
#include "command/frameworks/python_path.h"
#include "command/launch/child.h"
#include "command/launch/preload.h"
#include "command/launch/program.h"
#include "command/records/presenter.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* The folder is checked now, as the library would find out only when the program has ended. */
static const char *problem_with_folder(void)
{
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%s", settings.profile);
    *basename(folder) = '\0';
    /* A folder that depends on the process may be for the program to make. */
    if (strchr(folder, '%') || access(*folder ? folder : ".", W_OK | X_OK) == 0)
        return NULL;
    return strerror(errno);
}

/* Signals wait meanwhile, because only the presenter removes the folder of Python files. */
static int begin_job(bool keeps_allocators)
{
    sigset_t all;
    sigset_t earlier;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &earlier);
    char scratch[PATH_MAX];
    bool has_scratch = !keeps_allocators && python_path_add(scratch);
    int presenter = presenter_start(has_scratch ? scratch : NULL);
    sigprocmask(SIG_SETMASK, &earlier, NULL);
    return presenter;
}

/* A program that cannot take the preload still runs, as it may only start another. */
static int run_and_present(char **command, bool keeps_allocators)
{
    program_takes_preload(command[0]);
    if (!preload_add())
        return EXIT_CANNOT_PRELOAD;
    options_read(&settings, environ, NULL);
    int presenter = begin_job(keeps_allocators);
    if (presenter < 0)
        return EXIT_CANNOT_RUN;
    int status = child_run(command, NULL);
    presenter_await(presenter, WIFEXITED(status));
    return child_pass_on(status);
}

int verb_profile(const struct arguments *arguments)
{
    static const char variable[] = OPTION_PREFIX "PROFILE";
    const char *prefix = arguments->output ?: getenv(variable) ?: "";
    prefix = *prefix ? prefix : PROFILE_USUAL_NAME;
    const char *problem = option_set(&settings, option_nearest(variable, strlen(variable)), prefix);
    if (!problem && !profile_is_on())
        problem = "turns the profile off; put ./ before it";
    if (problem) {
        log_to_stderr("the profile's prefix \"%.200s\" %s", prefix, problem);
        return EXIT_USAGE;
    }
    problem = problem_with_folder();
    if (problem) {
        log_to_stderr("cannot write the profile to %.800s: %s", prefix, problem);
        return EXIT_USAGE;
    }
    if (setenv(variable, prefix, true) != 0)
        out_of_memory();
    return run_and_present(arguments->operands, arguments->keep_allocators);
}
