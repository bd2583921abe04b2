#include "interpose/hooks/on_demand.h"

#include "base/thread.h"
#include "interpose/state/snapshot.h"
#include "report/io/log.h"

#include <errno.h>
#include <semaphore.h>
#include <signal.h>

static sem_t requests;
static bool listening, was_disowned;
static struct sigaction earlier;

static void request_report(int number)
{
    (void)number;
    int saved_errno = errno;
    sem_post(&requests);
    errno = saved_errno;
}

WITHOUT_LOCK static void *answer(void *unused)
{
    while (sem_wait(&requests) == 0 || errno == EINTR) {
        /* One report answers all the signals that came during the last. */
        while (sem_trywait(&requests) == 0) {
        }
        snapshot_report(false);
    }
    return unused;
}

void on_demand_listen(void)
{
    struct sigaction action;
    if (!settings.report_signal || sigaction(settings.report_signal, NULL, &action) != 0)
        return;
    if (action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN) {
        log_warning("GPUPOOL_REPORT_SIGNAL: the program handles signal %d itself; using none",
                    settings.report_signal);
        return;
    }
    sem_init(&requests, 0, 0);
    action = (struct sigaction){.sa_handler = request_report, .sa_flags = SA_RESTART};
    listening = sigaction(settings.report_signal, &action, &earlier) == 0;
}

void on_demand_disown(void)
{
    struct sigaction action;
    was_disowned |= listening;
    if (listening && sigaction(settings.report_signal, NULL, &action) == 0 &&
        action.sa_handler == request_report)
        sigaction(settings.report_signal, &earlier, NULL);
    listening = false;
}

void on_demand_start_answering(void)
{
    if (was_disowned)
        on_demand_listen();
    if (listening && !thread_start_own(answer, NULL, NULL))
        log_warning("GPUPOOL_REPORT_SIGNAL: cannot start a thread; the signal is ignored");
}
