#include "report/record/outcome.h"

#include "base/hints.h"
#include "config/launched.h"
#include "report/io/log.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

_Atomic unsigned outcome_gaps;

static struct outcomes *outcomes; /* NULL without the command */
static struct process_outcome *_Atomic own_entry;

const char *outcome_cause(enum gap gap)
{
    static const char *const causes[GAP_COUNT] = {
        [GAP_UNFINISHED] = "it ended without its exit handlers, "
                           "as after a signal, an exec, a failing _exit or Go's exit",
        [GAP_NO_REPORT] = "it exited in the middle of a CUDA call, which kept gpupool's records "
                          "locked",
        [GAP_NO_TOTALS] = "it could not write its measurements in TMPDIR",
        [GAP_NOT_INSPECTED] = "the last checks of its guards and freed blocks did not finish",
        [GAP_UNREADABLE] = "the driver refused access to a guard or a freed block, as after a "
                           "kernel's fault",
        [GAP_UNRECORDED] = "gpupool could not record some of its allocations",
        [GAP_BYPASSED] = "some of its calls can get round gpupool",
    };
    return causes[gap];
}

void outcome_read_boot_id(char id[BOOT_ID_SIZE])
{
    int file = open("/proc/sys/kernel/random/boot_id", O_RDONLY | O_CLOEXEC);
    ssize_t length = file < 0 ? 0 : read(file, id, BOOT_ID_SIZE - 1);
    id[length > 0 ? length : 0] = '\0';
    if (file >= 0)
        close(file);
}

/* Returns NULL, or what is wrong. */
static const char *map(int file)
{
    struct stat status;
    if (fstat(file, &status) != 0 || status.st_size != sizeof *outcomes)
        return "it is another release's";
    struct outcomes *mapped =
        mmap(NULL, sizeof *mapped, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (mapped == MAP_FAILED)
        return strerror(errno);
    char id[BOOT_ID_SIZE];
    outcome_read_boot_id(id);
    if (*id && *mapped->boot_id && strcmp(id, mapped->boot_id) != 0) {
        munmap(mapped, sizeof *mapped);
        return "it is another host's";
    }
    outcomes = mapped;
    return NULL;
}

void outcome_open(void)
{
    const char *path = secure_getenv(OUTCOMES_VARIABLE);
    if (!path)
        return;
    int saved_errno = errno;
    int file = open(path, O_RDWR | O_CLOEXEC);
    const char *problem = file < 0 ? strerror(errno) : map(file);
    if (file >= 0)
        close(file);
    if (problem)
        log_warning("the gpupool command sees only the exit status of %s, which cannot use "
                    "%.800s: %s",
                    program_invocation_short_name, path, problem);
    errno = saved_errno;
}

static struct process_outcome *take_entry(void)
{
    pid_t process = getpid();
    for (struct process_outcome *entry = outcomes->entries;
         entry < outcomes->entries + OUTCOME_LIMIT; entry++) {
        if (atomic_compare_exchange_strong(&entry->process, &(pid_t){0}, process)) {
            strncpy(entry->name, program_invocation_short_name, sizeof entry->name - 1);
            entry->gaps = 0;
            return entry;
        }
    }
    outcomes->is_full = true;
    return NULL;
}

void outcome_note_fault(void)
{
    if (outcomes)
        outcomes->has_fault = true;
}

RARE void outcome_note_gap(enum gap gap)
{
    bool is_first = atomic_fetch_or(&outcome_gaps, 1U << gap) == 0;
    if (is_first && outcomes)
        own_entry = take_entry();
    struct process_outcome *entry = own_entry;
    if (entry)
        entry->gaps |= outcome_gaps;
}

void outcome_finish(void)
{
    struct process_outcome *entry = atomic_exchange(&own_entry, NULL);
    if (!entry)
        return;
    entry->gaps = outcome_lasting_gaps();
    if (!entry->gaps)
        entry->process = 0;
}

bool outcome_is_awaited(void)
{
    const struct process_outcome *entry = own_entry;
    return entry && entry->process == getpid();
}

void outcome_reset(void)
{
    outcome_gaps = 0;
    own_entry = NULL;
}
