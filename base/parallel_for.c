#include "base/parallel_for.h"

#include "base/numa.h"
#include "base/thread.h"

#include <stdatomic.h>
#include <sys/param.h>

struct job {
    parallel_work *work;
    void *data;
    size_t parts;
    _Atomic size_t next;
    cpu_set_t cpus;
};

static void take_parts(struct job *job)
{
    for (size_t part = 0; (part = job->next++) < job->parts;)
        job->work(part, job->data);
}

/* A thread inherits its memory policy, and so takes its pages from the caller's node. */
static void *help(void *data)
{
    struct job *job = data;
    cpu_set_t inherited;
    bool is_nearby = sched_getaffinity(0, sizeof inherited, &inherited) == 0 &&
                     CPU_EQUAL(&inherited, &job->cpus);
    if (is_nearby || sched_setaffinity(0, sizeof job->cpus, &job->cpus) == 0)
        take_parts(job);
    return NULL;
}

void parallel_for(size_t most_threads, size_t parts, parallel_work *work, void *data)
{
    struct job job = {.work = work, .data = data, .parts = parts};
    size_t cpus = parts > 1 && numa_nearby_cpus(&job.cpus) ? (size_t)CPU_COUNT(&job.cpus) : 1;
    size_t wanted = MIN(MIN(cpus, parts), MIN(most_threads, PARALLEL_LIMIT));
    pthread_t helpers[PARALLEL_LIMIT];
    size_t count = 0;
    while (count + 1 < wanted && thread_start_own(help, &job, &helpers[count]))
        count++;
    take_parts(&job);
    while (count > 0)
        thread_await(helpers[--count]);
}
