#include "interpose/reclaim/reclaimer.h"

#include "base/sandbox.h"
#include "base/thread.h"
#include "interpose/reclaim/available.h"
#include "interpose/reclaim/cache.h"
#include "report/io/log.h"
#include "report/record/trace.h"

#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

/* An exiting process leaves the request open, so that the neighbour waits for its end. */
static void answer(int device)
{
    const struct account *account = state_account(memory_of(MEMORY_DEVICE, device));
    struct loan *loan = notice_loan_on(device);
    if (!account->budget.is_lent || !loan->asked_at)
        return;
    state_unlock();
    cache_empty(
        &(struct emptying){.account = account, .is_for_neighbour = true, .ends_at_exit = true});
    state_lock();
    if (!state.exiting)
        loan->asked_at = 0;
}

static void trim(struct account *account)
{
    FOR_EACH_CONTEXT_ID (id) {
        if (budget_has_idle(&account->budget) && room_is_due(account))
            room_measure(account, id);
        cache_shrink_without_waiting(account, id,
                                     (struct goal){GOAL_TRIM, .stale_quota = SIZE_MAX});
    }
}

/* A checkpointed process has nothing on the GPU to offer, and some calls would crash it. */
static void work(struct timer *timer)
{
    if (room_is_checkpointed()) {
        notice_withdraw();
        timer_postpone(timer);
        return;
    }
    notice_post();
    for (int device = 0; device < DEVICE_LIMIT; device++)
        answer(device);
    timer_tick(timer);
    FOR_EACH_ACCOUNT (account)
        if (account->settings)
            trim(account);
}

static void sleep_until(uint64_t time, uint32_t heard)
{
    struct notice *notice = state.notice;
    notice_note_progress(false);
    state_unlock();
    trace_flush_others(false);
    board_sleep(notice, heard, time);
    notice->is_working = true;
    state_lock();
    notice_note_progress(true);
}

static void ignore(const struct posting *posting, void *unused)
{
    (void)posting;
    (void)unused;
}

/*
 * It ends only after a sleep. Otherwise a loop of pairs would start a thread for each, and a query
 * could miss the release that has overlapped it.
 */
static void keep_while_needed(struct timer *timer)
{
    do {
        uint32_t heard = state.notice->bell;
        work(timer);
        if (!state.exiting)
            sleep_until(timer->next_tick, heard);
    } while (!state.exiting && timer_is_needed(timer));
}

/* What nothing would return with age, the cache must not earn. */
static void set_earning(bool is_allowed)
{
    FOR_EACH_ACCOUNT (account) {
        account->budget.earned = is_allowed ? account->budget.earned : 0;
        account->budget.cannot_earn = !is_allowed;
    }
}

static void *keep(void *unused)
{
    struct timer timer = {0};
    this_thread.is_keeper = true;
    state.keeper = (pid_t)syscall(SYS_gettid);
    notice_visit_neighbours(ignore, NULL); /* which removes what killed processes have left */
    state.keeper_is_starting = false;
    state_lock();
    set_earning(true);
    while (!state.exiting) {
        keep_while_needed(&timer);
        if (!state.exiting)
            notice_withdraw();
        if (!timer_is_needed(&timer))
            break;
    }
    state.keeper_runs = state.exiting;
    state_unlock();
    trace_flush_others(false);
    return unused;
}

/* The notice comes first: a neighbour may allocate as soon as the free has returned. */
static bool start(void)
{
    slow_call_begin(NULL);
    bool is_confined = sandbox_has_tightened();
    slow_call_end(NULL);
    if (is_confined)
        return false;
    notice_post();
    state.keeper_is_starting = true;
    slow_call_begin(NULL);
    bool has_started = thread_start_in_background(keep);
    slow_call_end(NULL);
    if (!has_started)
        state.keeper_is_starting = false;
    return has_started;
}

static void do_without(void)
{
    bool is_first = !state.keeper_retry_at;
    state.keeper_retry_at = clock_roughly() + SECOND;
    notice_withdraw();
    set_earning(false);
    state.keeper_runs = false;
    slow_call_begin(NULL);
    if (is_first)
        log_warning(
            "cannot start a thread; the cache stays small, does not age, and is not shared");
    bool may_trim = !driver_is_in_callback();
    slow_call_end(NULL);
    FOR_EACH_ACCOUNT (account)
        if (may_trim && account->settings && budget_exceeded(&account->budget))
            trim(account);
}

RARE void keeper_rouse(void)
{
    int saved_errno = errno;
    if (state.keeper_runs) {
        board_ring(state.notice);
    } else if (!state.exiting && clock_roughly() >= state.keeper_retry_at) {
        state.keeper_runs = true;
        if (!start())
            do_without();
    }
    state_unlock();
    errno = saved_errno;
}

static void note_end_of_main_thread(void *unused)
{
    (void)unused;
    if (!state_enter())
        return;
    state.main_thread_has_ended = true;
    if (state.keeper_runs)
        keeper_rouse();
    else
        state_unlock();
}

/* A process whose main thread calls pthread_exit() lasts as long as any other thread does. */
void keeper_follow_main_thread(void)
{
    static pthread_key_t key;
    static bool has_key;
    has_key = has_key || pthread_key_create(&key, note_end_of_main_thread) == 0;
    if (has_key)
        pthread_setspecific(key, &key);
}

static void await_briefly(bool (*is_busy)(void))
{
    uint64_t deadline = clock_nanoseconds() + NOTICE_RELEASE_TIME;
    while (is_busy() && clock_nanoseconds() < deadline)
        thread_sleep(MILLISECOND / 50);
}

static bool is_starting(void)
{
    return state.keeper_is_starting;
}

/* A child would inherit the notices that the thread first maps, and AddressSanitizer's lock. */
void keeper_prepare_for_fork(void)
{
    await_briefly(is_starting);
}

static bool has_large_loan(void)
{
    if (!state_enter_or_give_up())
        return false;
    bool has_one = notice_has_large_loan();
    state_unlock();
    return has_one;
}

/* The exit handlers can take any time, and no request can be answered once the driver is down. */
void keeper_repay_loans(void)
{
    if (this_thread.is_keeper || !has_large_loan())
        return;
    state_lock();
    state.is_repaying = true;
    for (int device = 0; device < DEVICE_LIMIT; device++)
        if (notice_loan_on(device)->bytes > 0)
            board_ask(state.notice, notice_loan_on(device));
    state_unlock();
    await_briefly(has_large_loan);
}

/* The keeper is detached, because no one could join it in a process that calls _exit(). */
static bool exists(void)
{
    return syscall(SYS_tgkill, getpid(), state.keeper, 0) == 0;
}

/* A thread that has used the driver runs the driver's code as it ends, and so must end first. */
void keeper_dismiss(void)
{
    await_briefly(is_starting);
    /* It is the keeper that runs the exit handlers, if it was the process's last thread. */
    if (!state.keeper || this_thread.is_keeper || !state_enter_or_give_up())
        return;
    board_ring(state.notice);
    state_unlock();
    await_briefly(exists);
}
