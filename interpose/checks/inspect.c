#include "interpose/checks/inspect.h"

#include "base/timeouts.h"
#include "interpose/checks/contents.h"
#include "interpose/checks/guard.h"
#include "interpose/checks/quarantine.h"
#include "interpose/state/closing.h"
#include "report/io/log.h"
#include "report/record/outcome.h"
#include "report/symbols/symbolizer_stack.h"

void inspect_context(const struct context *context)
{
    if (settings.guard)
        guard_check_all(context);
    quarantine_empty(NULL, context);
}

WITHOUT_LOCK static void *inspect_all(void *unused)
{
    state_lock();
    FOR_EACH_CONTEXT_ID (id) {
        struct closing closing;
        closing_begin(&closing, context_find(id)->handle);
        const struct context *context = context_find(id);
        if (context)
            inspect_context(context);
        closing_end(&closing);
    }
    state_unlock();
    return unused;
}

/*
 * A figure that changes unless the thread is stuck. Naming a report's frames can take seconds, so
 * the CPU time counts while it does. It does not otherwise, as the driver spins while it waits.
 */
static uint64_t progress_of(pthread_t thread)
{
    clockid_t clock = 0;
    struct timespec used;
    if (symbolizer_stack_is_used_by(thread) && pthread_getcpuclockid(thread, &clock) == 0 &&
        clock_gettime(clock, &used) == 0)
        return nanoseconds_of(used);
    return contents_comparisons;
}

static bool ends_without_sticking(pthread_t thread)
{
    for (;;) {
        uint64_t seen = progress_of(thread);
        struct timespec deadline = deadline_after(
            settings.exit_code ? INSPECTION_TIMEOUT_FOR_VERDICT : INSPECTION_TIMEOUT);
        if (pthread_timedjoin_np(thread, NULL, &deadline) == 0)
            return true;
        if (progress_of(thread) == seen)
            return false;
    }
}

WITHOUT_LOCK static void leave_behind(pthread_t thread)
{
    pthread_detach(thread);
    if (state_lock_or_give_up()) {
        state.has_stuck_thread = true;
        lock_wake_all(&state.lock);
        state_unlock();
    }
    log_warning("the driver is busy at exit; some guards and freed blocks are not checked");
}

/*
 * The driver may hold the copies back behind a free that waits for a kernel, or behind the call
 * that a signal interrupted. So they are made on another thread, which exit can leave behind.
 */
void inspect_at_exit(void)
{
    pthread_t thread = 0;
    if (!settings.guard && !amount_is_set(settings.quarantine))
        return;
    bool has_started = thread_start_own(inspect_all, NULL, &thread);
    if (has_started && ends_without_sticking(thread))
        return;
    outcome_note_gap(GAP_NOT_INSPECTED);
    if (has_started)
        leave_behind(thread);
}
