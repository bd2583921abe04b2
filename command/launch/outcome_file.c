#include "command/launch/outcome_file.h"

#include "command/common/command.h"
#include "command/common/scratch.h"
#include "config/launched.h"

#include <poll.h>
#include <unistd.h>

enum { PAUSE_MS = 20, EXIT_TIMEOUT_MS = 2000 };

/* Every byte is written, so that a process which stores to it needs no new space on the disk. */
bool outcome_file_create(const char *path)
{
    static struct outcomes fresh;
    outcome_read_boot_id(fresh.boot_id);
    if (setenv(OUTCOMES_VARIABLE, path, true) != 0)
        out_of_memory();
    return scratch_write(path, &fresh, sizeof fresh);
}

static bool load(const char *path, struct outcomes *outcomes)
{
    FILE *file = fopen(path, "re");
    bool is_whole = file && fread(outcomes, sizeof *outcomes, 1, file) == 1;
    if (file)
        fclose(file);
    return is_whole;
}

/* A process that nobody has waited for still has a folder, but no program. */
static bool is_running(const struct process_outcome *entry)
{
    char path[32];
    char program[1];
    snprintf(path, sizeof path, "/proc/%d/exe", entry->process);
    return entry->process && (entry->gaps & 1U << GAP_UNFINISHED) &&
           readlink(path, program, sizeof program) >= 0;
}

static bool any_is_running(const struct outcomes *outcomes)
{
    for (size_t i = 0; i < OUTCOME_LIMIT; i++)
        if (is_running(&outcomes->entries[i]))
            return true;
    return false;
}

static void add_gap(struct run_outcome *outcome, const char *subject, const char *cause)
{
    if (outcome->gap_count < GAPS_SHOWN)
        snprintf(outcome->gaps[outcome->gap_count], sizeof *outcome->gaps, "%s: %s", subject,
                 cause);
    outcome->gap_count++;
}

static void add_gaps_of(struct run_outcome *outcome, const struct process_outcome *entry)
{
    char subject[64];
    snprintf(subject, sizeof subject, "%.*s (process %d)", (int)sizeof entry->name, entry->name,
             entry->process);
    for (enum gap gap = 0; gap < GAP_COUNT; gap++)
        if (entry->gaps & 1U << gap)
            add_gap(outcome, subject,
                    gap == GAP_UNFINISHED && is_running(entry) ? "it outlived the program"
                                                               : outcome_cause(gap));
}

struct run_outcome outcome_file_read(const char *path)
{
    static struct outcomes outcomes;
    struct run_outcome outcome = {0};
    bool is_loaded = load(path, &outcomes);
    for (int waited = 0; is_loaded && waited < EXIT_TIMEOUT_MS && any_is_running(&outcomes);
         waited += PAUSE_MS) {
        poll(NULL, 0, PAUSE_MS);
        is_loaded = load(path, &outcomes);
    }
    /* A process that has ended since the last load may have finished its report. */
    if (!is_loaded || !load(path, &outcomes)) {
        add_gap(&outcome, "the program", "gpupool's file in TMPDIR was removed meanwhile");
        return outcome;
    }
    outcome.has_fault = outcomes.has_fault;
    if (outcomes.is_full)
        add_gap(&outcome, "the program", "too many of its processes were unfinished at once");
    for (size_t i = 0; i < OUTCOME_LIMIT; i++)
        if (outcomes.entries[i].process)
            add_gaps_of(&outcome, &outcomes.entries[i]);
    return outcome;
}
