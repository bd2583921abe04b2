#include "command/records/leaks.h"

#include "command/common/command.h"
#include "command/records/salvage.h"
#include "report/analysis/resolved_profile.h"
#include "report/report.h"

#include <unistd.h>

/* Each process of the job warns of a bad file itself. */
void leaks_prepare(void)
{
    options_read(&settings, environ, NULL);
    stack_configure(&(struct interpreter){0});
    int verbosity = settings.verbosity;
    settings.verbosity = VERBOSITY_QUIET;
    suppress_configure();
    settings.verbosity = verbosity;
}

static void add_blocks(struct groups *groups, const struct sample *sample, enum fate fate,
                       struct loss amount)
{
    if (amount.blocks > 0)
        groups_add(groups, (struct group){.fate = fate,
                                          .memory = sample->memory,
                                          .stack = sample->stack,
                                          .frames = stack_frames(sample->stack),
                                          .blocks = amount.blocks,
                                          .bytes = amount.bytes});
}

static void report_on(const struct profile *profile, void *has_leaks)
{
    struct report report = {.at_exit = true};
    for (size_t i = 0; i < profile->count_with_unprofiled; i++) {
        const struct sample *sample = &profile->samples[i];
        /* A script's tensors are its framework's to free. */
        if (sample->type != SAMPLE_BLOCKS)
            continue;
        add_blocks(&report.groups, sample, FATE_SWEPT, sample->reset);
        add_blocks(&report.groups, sample, FATE_LEAKED,
                   (struct loss){.bytes = sample->values[LEFT_BYTES] + sample->released.bytes,
                                 .blocks = sample->values[LEFT_BLOCKS] + sample->released.blocks});
    }
    report.groups.incomplete |= profile->record->incomplete;
    report_write_blocks(&report, resolved_profile_process_name(&profile->process).chars);
    *(bool *)has_leaks |= report_has_faults(&report);
    groups_clear(&report.groups);
}

bool leaks_report_salvaged(void)
{
    bool has_leaks = false;
    salvage_job(report_on, &has_leaks);
    return has_leaks;
}
