#include "interpose/allocator/keeper.h"

#include "base/thread.h"
#include "interpose/allocator/cache.h"
#include "report/log.h"

#include <sys/syscall.h>
#include <unistd.h>

static enum watch watch_needed(const struct timer *timer)
{
    if (timer_is_needed(timer))
        return WATCH_TIME;
    FOR_EACH_ACCOUNT (account)
        if (account->loan && budget_has_cache(&account->budget) && !state.main_thread_has_ended)
            return WATCH_REQUESTS;
    return WATCH_NONE;
}

/* An exiting process leaves the request open, so that the neighbour waits for its end. */
static void answer(const struct account *account)
{
    struct loan *loan = account->loan;
    if (!loan || !loan->asked_at)
        return;
    state_unlock();
    cache_empty(
        &(struct emptying){.account = account, .is_for_neighbour = true, .ends_at_exit = true});
    state_lock();
    if (!state.exiting)
        loan->asked_at = 0;
}

static void trim(const struct account *account)
{
    FOR_EACH_CONTEXT_ID (id)
        cache_shrink_without_waiting(account, id,
                                     (struct goal){GOAL_TRIM, .stale_quota = SIZE_MAX});
}

/* The watch is lowered only at a tick, or a loop of pairs would start a thread for each. */
static void work(struct timer *timer)
{
    if (state.watch == WATCH_REQUESTS)
        state.watch = WATCH_TIME;
    bool has_ticked = timer_tick(timer);
    FOR_EACH_ACCOUNT (account) {
        if (account->settings) {
            answer(account);
            trim(account);
        }
    }
    if (has_ticked)
        state.watch = watch_needed(timer);
}

/* Neighbours must not count on what no keeper will return. */
static void withdraw_loans(void)
{
    FOR_EACH_ACCOUNT (account)
        if (budget_has_cache(&account->budget))
            notice_withdraw(account);
}

static void *keep(void *unused)
{
    struct timer timer = {0};
    this_thread.is_keeper = true;
    state.keeper = (pid_t)syscall(SYS_gettid);
    state.keeper_is_starting = false;
    for (state_lock(); !state.exiting; state_lock()) {
        uint32_t heard = state.notice->bell;
        work(&timer);
        if (state.watch == WATCH_NONE) {
            withdraw_loans();
            break;
        }
        if (state.watch == WATCH_REQUESTS)
            timer_pause(&timer);
        state_unlock();
        board_sleep(state.notice, heard, timer.next_tick);
    }
    state_unlock();
    return unused;
}

static bool start(void)
{
    state.keeper_is_starting = true;
    bool started = thread_start_own(keep, NULL, NULL);
    if (!started)
        state.keeper_is_starting = false;
    return started;
}

/* If there can be no thread, the watch stays raised, so that no later free tries again. */
RARE void keeper_rouse(void)
{
    bool runs = state.watch != WATCH_NONE;
    state.watch = WATCH_TIME;
    state_unlock();
    if (runs)
        board_ring(state.notice);
    if (runs || state.exiting || start())
        return;
    log_warning("cannot start a thread; the cache does not age, and is not shared");
    if (state_enter_or_give_up()) { /* this may be a stream callback */
        withdraw_loans();
        state_unlock();
    }
}

static void note_end_of_main_thread(void *unused)
{
    (void)unused;
    if (!state_enter())
        return;
    state.main_thread_has_ended = true;
    if (state.watch != WATCH_NONE)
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

/* AddressSanitizer allocates as a thread starts, and a child would inherit its allocator locked. */
void keeper_prepare_for_fork(void)
{
    await_briefly(is_starting);
}

/* The exit handlers can take any time, and no request can be answered once the driver is down. */
void keeper_repay_loans(void)
{
    if (!notice_has_loan() || !notice_has_neighbours())
        return;
    for (size_t i = 0; i < DEVICE_LIMIT; i++)
        if (state.notice->gpus[i].loan.bytes > 0)
            board_ask(state.notice, &state.notice->gpus[i].loan);
    await_briefly(notice_has_loan);
}

/* The keeper is detached, because no one could join it in a process that calls _exit(). */
static bool exists(void)
{
    return syscall(SYS_tgkill, getpid(), state.keeper, 0) == 0;
}

/* A thread that has used the driver runs the driver's code as it ends, and so must end first. */
void keeper_dismiss(void)
{
    /* It is the keeper that runs the exit handlers, if it was the process's last thread. */
    if (!state.keeper || this_thread.is_keeper)
        return;
    board_ring(state.notice);
    await_briefly(exists);
}
