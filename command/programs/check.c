/* gpupool check. It stays as the parent, so that no script can turn a fault into a pass. */
#include "command/common/command.h"
#include "command/common/scratch.h"
#include "command/launch/child.h"
#include "command/launch/outcome_file.h"
#include "command/launch/preload.h"
#include "command/launch/program.h"
#include "command/records/leaks.h"
#include "report/record/shared_record.h"

#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* The library would only warn of a bad value, and go on with that check off. */
static bool turn_checks_on(void)
{
    static const char *const checks[][2] = {
        {"GPUPOOL_STACKS", CHECK_STACKS},     {"GPUPOOL_QUARANTINE", CHECK_QUARANTINE},
        {"GPUPOOL_GUARD", CHECK_GUARD},       {"GPUPOOL_FILL", CHECK_FILL},
        {"GPUPOOL_EXITCODE", CHECK_EXITCODE},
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

static void print_gaps(const struct run_outcome *outcome)
{
    for (size_t i = 0; i < outcome->gap_count && i < GAPS_SHOWN; i++)
        log_to_stderr("not checked: %s", outcome->gaps[i]);
    if (outcome->gap_count > GAPS_SHOWN)
        log_to_stderr("not checked: %zu more", outcome->gap_count - GAPS_SHOWN);
}

/* The exit status for a program that ended with status 0. */
static int judge(const char *name, const struct run_outcome *outcome,
                 const struct lost_preload *lost)
{
    if ((outcome->has_fault || outcome->gap_count > 0) && settings.exit_code) {
        log_to_stderr("%s ended with status 0, but %s", name,
                      outcome->has_fault ? "CUDA memory was leaked or misused"
                                         : "was not fully checked");
        return (int)settings.exit_code;
    }
    if (!*lost->name)
        return EXIT_SUCCESS;
    log_to_stderr("the preload did not take: %s loaded CUDA without gpupool, and was not checked",
                  lost->name);
    return EXIT_CANNOT_PRELOAD;
}

/* Returns a wait status. */
static int run_and_judge(char **command, const char *folder)
{
    char path[PATH_MAX + 16];
    snprintf(path, sizeof path, "%s/outcomes", folder);
    if (!outcome_file_create(path))
        return W_EXITCODE(EXIT_CANNOT_PRELOAD, 0);
    struct lost_preload lost = {0};
    leaks_prepare();
    int job = shared_record_begin_job();
    int status = child_run(command, &lost);
    struct run_outcome outcome =
        WIFEXITED(status) ? outcome_file_read(path) : (struct run_outcome){0};
    outcome.has_fault |= leaks_report_salvaged();
    shared_record_end_job(job);
    print_gaps(&outcome);
    return status ?: W_EXITCODE(judge(command[0], &outcome, &lost), 0);
}

int verb_check(const struct arguments *arguments)
{
    char **command = arguments->operands;
    char folder[PATH_MAX];
    if (!turn_checks_on())
        return EXIT_USAGE;
    if (!program_takes_preload(command[0]) || !preload_add() || !scratch_make_folder(folder))
        return EXIT_CANNOT_PRELOAD;
    int status = run_and_judge(command, folder);
    scratch_remove_folder(folder);
    return child_pass_on(status);
}
