#include "interpose/copies/workers.h"

#include "base/child_reset.h"
#include "base/crowding.h"
#include "base/numa.h"
#include "base/protection_keys.h"
#include "base/thread.h"
#include "base/timeouts.h"
#include "config/cgroups.h"
#include "config/options.h"

#include <signal.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

static struct {
    _Atomic size_t count;
    _Atomic size_t quota;      /* in cores, as it was when there was last no worker */
    _Atomic uint64_t retry_at; /* on clock_roughly(); no worker starts before then */
} workers;
RESET_IN_CHILD(workers);

static void back_off(void)
{
    workers.retry_at = clock_roughly() + COPY_THREAD_RETRY_PERIOD;
}

/*
 * Another thread of the program may protect a page after it has been populated. The program's
 * handler can then still mend that, whereas a blocked fault would kill the process.
 */
static void allow_faults(void)
{
    sigset_t faults;
    sigemptyset(&faults);
    sigaddset(&faults, SIGSEGV);
    sigaddset(&faults, SIGBUS);
    pthread_sigmask(SIG_UNBLOCK, &faults, NULL);
}

static void run_as_caller(struct task *task, cpu_set_t *own)
{
    const struct caller *caller = task->caller;
    if (!CPU_EQUAL(own, &caller->cpus) && sched_setaffinity(0, sizeof *own, &caller->cpus) != 0) {
        task_fail(task);
        return;
    }
    *own = caller->cpus;
    protection_keys_set_rights(caller->key_rights);
    task_run(task);
}

/*
 * Runs tasks until none has come for a moment, or returns false if the core is wanted. Yielding
 * between tasks lets other work have the core at a time when the copy does not depend on it.
 */
static bool work_until_idle(cpu_set_t *cpus)
{
    struct core_use use = crowding_sample();
    uint64_t idle_since = use.time;
    do {
        sched_yield();
        if (crowding_is_seen(&use))
            return false;
        struct task *task = tasks_pop();
        if (task) {
            run_as_caller(task, cpus);
            idle_since = clock_nanoseconds();
        }
    } while (clock_nanoseconds() - idle_since < COPY_SPIN_TIMEOUT);
    return true;
}

static void *work(void *unused)
{
    cpu_set_t cpus = {0};
    sched_getaffinity(0, sizeof cpus, &cpus);
    allow_faults();
    bool has_core = true;
    do {
        tasks_announce();
        has_core = work_until_idle(&cpus);
    } while (has_core && tasks_sleep(STAGING_IDLE_TIME));
    if (!has_core)
        back_off();
    workers.count--;
    return unused;
}

/* The calling thread copies too, and keeps a core for itself. */
static void start_more(size_t cores)
{
    if (workers.count == 0)
        workers.quota = cgroups_cpu_quota("");
    size_t quota = workers.quota;
    size_t wanted = MIN(MIN(cores, MAX(quota, 1)) - 1, settings.copy_threads);
    bool can_start = wanted > 0;
    for (size_t count = 0; can_start && (count = workers.count) < wanted;) {
        if (!atomic_compare_exchange_strong(&workers.count, &count, count + 1))
            continue;
        can_start = thread_start_own(work, NULL, NULL);
        workers.count -= !can_start;
    }
    if (!can_start)
        back_off();
}

/*
 * Workers have the priority of the thread that started them, and serve every other. No thread may
 * come to wait for one that is less urgent, so all of them must be of the ordinary kind.
 */
static bool has_ordinary_priority(void)
{
    int policy = sched_getscheduler(0) & ~SCHED_RESET_ON_FORK;
    return (policy == SCHED_OTHER || policy == SCHED_BATCH) &&
           getpriority(PRIO_PROCESS, 0) == getpriority(PRIO_PROCESS, (id_t)getpid());
}

bool workers_start(struct caller *caller)
{
    if (!numa_nearby_cpus(&caller->cpus) || CPU_COUNT(&caller->cpus) == 1 ||
        !has_ordinary_priority())
        return false;
    caller->key_rights = protection_keys_get_rights();
    if (clock_roughly() >= workers.retry_at)
        start_more((size_t)CPU_COUNT(&caller->cpus));
    return workers_exist();
}

bool workers_exist(void)
{
    return workers.count > 0;
}
