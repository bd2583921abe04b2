#include "interpose/reclaim/reclaimer.h"

#include "base/sandbox.h"
#include "base/thread.h"
#include "base/timeouts.h"
#include "interpose/reclaim/available.h"
#include "interpose/reclaim/cache.h"
#include "interpose/reclaim/timer.h"
#include "interpose/state/lifetime.h"
#include "interpose/state/listing.h"
#include "report/io/log.h"
#include "report/record/trace.h"

#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Starting the thread costs about as much as so many listings of the registry. */
enum { LISTINGS_FOR_A_START = 16 };

static struct {
    bool runs GUARDED;
    atomic_bool is_starting;
    atomic_bool is_unlisted;   /* `runs` is set, but the entry is still to come or on its way out */
    _Atomic pid_t thread;      /* of the last to have started, or 0 */
    uint64_t retry_at GUARDED; /* after the thread could not be started; or 0 */
    bool has_warned GUARDED;
    bool is_returning_for_exit GUARDED;
    uint64_t listings_tick GUARDED; /* the period of one tick in which `listings` were made */
    unsigned listings GUARDED;
} reclaimer;
RESET_IN_CHILD(reclaimer);

/* An exiting process leaves the request open, so that the neighbour waits for its end. */
MAY_DROP_LOCK static void answer(int device)
{
    const struct account *account = state_account(memory_of(MEMORY_DEVICE, device));
    struct reclaimable *reclaimable = process_entry_reclaimable_on(device);
    if (!account->budget.is_reclaimable || !reclaimable->asked_at)
        return;
    this_thread.releases_for_exit = reclaimer.is_returning_for_exit;
    state_unlock();
    cache_empty(RELEASE_FOR_NEIGHBOUR, account, NO_KIND);
    state_lock();
    if (!state.exiting)
        reclaimable->asked_at = 0;
}

MAY_DROP_LOCK static void trim(struct account *account)
{
    FOR_EACH_CONTEXT_ID (id) {
        if (budget_has_idle(&account->budget) && available_is_due(account))
            available_measure(account, id);
        cache_shrink(RELEASE_FOR_AGE, account, id);
    }
}

MAY_DROP_LOCK static void drop_listing(void)
{
    if (!listing_has_mappings())
        return;
    state_unlock();
    listing_drop();
    state_lock();
}

/* A checkpointed process has nothing on the GPU to offer, and some calls would crash it. */
MAY_DROP_LOCK static void work(struct timer *timer)
{
    drop_listing();
    if (available_is_checkpointed()) {
        process_entry_withdraw();
        timer_postpone(timer);
        return;
    }
    process_entry_publish();
    for (int device = 0; device < DEVICE_LIMIT; device++)
        answer(device);
    timer_tick(timer);
    FOR_EACH_ACCOUNT (account)
        if (account->settings)
            trim(account);
}

MAY_DROP_LOCK static void sleep_until(uint64_t time, uint32_t heard)
{
    struct process_entry *entry = process_entry_current();
    process_entry_note_progress(false);
    state_unlock();
    trace_flush_others(false);
    registry_sleep(entry, heard, time);
    entry->is_working = true;
    state_lock();
    process_entry_note_progress(true);
}

static void ignore(const struct attachment *attachment, void *unused)
{
    (void)attachment;
    (void)unused;
}

/*
 * The reclaimer ends only after a sleep. Otherwise a loop of pairs would start a thread for each,
 * and a query could miss the release that has overlapped it.
 */
MAY_DROP_LOCK static void work_while_needed(struct timer *timer)
{
    do {
        uint32_t heard = process_entry_current()->wake_futex;
        work(timer);
        if (!state.exiting)
            sleep_until(timer->next_tick, heard);
    } while (!state.exiting && timer_is_needed(timer, state.main_thread_has_ended));
}

/* What nothing would return with age, the cache must not earn. */
static void set_earning(bool is_allowed)
{
    FOR_EACH_ACCOUNT (account) {
        account->budget.earned = is_allowed ? account->budget.earned : 0;
        account->budget.cannot_earn = !is_allowed;
    }
}

/* A free that came while the entry was being withdrawn has left a cache, which needs a new one. */
MAY_DROP_LOCK static bool try_to_end(const struct timer *timer)
{
    reclaimer.is_unlisted = true;
    process_entry_withdraw();
    bool is_needed = timer_is_needed(timer, state.main_thread_has_ended);
    if (is_needed && !state.exiting)
        process_entry_publish();
    reclaimer.is_unlisted = false;
    return !is_needed;
}

WITHOUT_LOCK static void *run(void *unused)
{
    struct timer timer = {0};
    this_thread.is_reclaimer = true;
    reclaimer.thread = (pid_t)syscall(SYS_gettid);
    /* A visit removes the entries that killed processes have left. */
    process_entry_visit_neighbours((struct visitor){.visit = ignore});
    reclaimer.is_starting = false;
    state_lock();
    set_earning(true);
    while (!state.exiting) {
        work_while_needed(&timer);
        if (!state.exiting && try_to_end(&timer))
            break;
    }
    reclaimer.runs = state.exiting;
    state_unlock();
    trace_flush_others(false);
    return unused;
}

/* The registry entry comes first: a neighbour may allocate as soon as the free has returned. */
MAY_DROP_LOCK static bool start(void)
{
    reclaimer.is_unlisted = true;
    state_unlock();
    lifetime_begin(); /* a process that only queries has no context, but must stop the thread too */
    bool is_confined = sandbox_has_tightened();
    state_lock();
    if (!is_confined)
        process_entry_publish();
    reclaimer.is_unlisted = false;
    if (is_confined)
        return false;
    reclaimer.is_starting = true;
    state_unlock();
    bool has_started = thread_start_in_background(run);
    state_lock();
    if (!has_started)
        reclaimer.is_starting = false;
    return has_started;
}

MAY_DROP_LOCK static void do_without(void)
{
    /* A process that only queries has no cache to warn about. */
    bool warns = !reclaimer.has_warned && context_first();
    reclaimer.has_warned |= warns;
    reclaimer.retry_at = clock_roughly() + RECLAIMER_RETRY_PERIOD;
    process_entry_withdraw();
    set_earning(false);
    reclaimer.runs = false;
    state_unlock();
    listing_drop();
    if (warns)
        log_warning(
            "cannot start a thread; the cache stays small, does not age, and is not shared");
    bool may_trim = !driver_is_in_callback();
    state_lock();
    FOR_EACH_ACCOUNT (account)
        if (may_trim && account->settings && budget_exceeded(&account->budget))
            trim(account);
}

RARE void reclaimer_wake(void)
{
    int saved_errno = errno;
    if (reclaimer.runs) {
        registry_wake(process_entry_current());
    } else if (!state.exiting && clock_roughly() >= reclaimer.retry_at) {
        reclaimer.runs = true;
        if (!start())
            do_without();
    }
    errno = saved_errno;
}

static void await_briefly(bool (*is_busy)(void))
{
    uint64_t deadline = clock_nanoseconds() + RELEASE_TIMEOUT;
    while (is_busy() && clock_nanoseconds() < deadline)
        thread_sleep(RECLAIMER_POLL_PERIOD);
}

static bool is_unlisted(void)
{
    return reclaimer.is_unlisted;
}

/* Another thread is publishing the entry, and this free too may not return before it is there. */
MAY_DROP_LOCK RARE static void await_entry(void)
{
    state_unlock();
    await_briefly(is_unlisted);
    reclaimer.is_unlisted = false; /* if that thread is stuck, later frees do not wait again */
    state_lock();
}

void reclaimer_watch_or_wake(const struct account *account, bool must_trim)
{
    process_entry_update(account);
    if (is_unlisted() && timer_covers(account))
        await_entry();
    if (must_trim || (!reclaimer.runs && timer_covers(account)))
        reclaimer_wake();
}

NEEDS_LOCK static bool lists_often(void)
{
    uint64_t tick = clock_roughly() / TICK;
    reclaimer.listings = tick == reclaimer.listings_tick ? reclaimer.listings + 1 : 1;
    reclaimer.listings_tick = tick;
    return reclaimer.listings >= LISTINGS_FOR_A_START;
}

RARE void reclaimer_watch_listing(void)
{
    state_lock();
    /* A library beneath the pool may ask in the middle of a call that other threads wait for. */
    if (!reclaimer.runs && this_thread.claims == 0 && lists_often())
        reclaimer_wake();
    if (!reclaimer.runs || state.exiting)
        drop_listing();
    state_unlock();
}

WITHOUT_LOCK static void note_end_of_main_thread(void *unused)
{
    (void)unused;
    if (!state_lock_if_safe())
        return;
    state.main_thread_has_ended = true;
    if (reclaimer.runs)
        reclaimer_wake();
    state_unlock();
}

/* A process whose main thread calls pthread_exit() lasts as long as any other thread does. */
void reclaimer_watch_main_thread(void)
{
    static pthread_key_t key;
    static bool has_key;
    has_key = has_key || pthread_key_create(&key, note_end_of_main_thread) == 0;
    if (has_key)
        pthread_setspecific(key, &key);
}

static bool is_starting(void)
{
    return reclaimer.is_starting;
}

/* A child would inherit the entries that the thread first maps, and AddressSanitizer's lock. */
void reclaimer_prepare_for_fork(void)
{
    await_briefly(is_starting);
}

WITHOUT_LOCK static bool has_much_reclaimable(void)
{
    if (!state_lock_or_give_up())
        return false;
    bool has_one = process_entry_has_much_reclaimable();
    state_unlock();
    return has_one;
}

/* The exit handlers can take any time, and no request can be answered once the driver is down. */
void reclaimer_return_cache(void)
{
    if (this_thread.is_reclaimer || !has_much_reclaimable())
        return;
    state_lock();
    reclaimer.is_returning_for_exit = true;
    for (int device = 0; device < DEVICE_LIMIT; device++)
        if (process_entry_reclaimable_on(device)->bytes > 0)
            registry_ask(process_entry_current(), process_entry_reclaimable_on(device));
    state_unlock();
    await_briefly(has_much_reclaimable);
}

/* The reclaimer is detached, because no one could join it in a process that calls _exit(). */
static bool exists(void)
{
    return syscall(SYS_tgkill, getpid(), reclaimer.thread, 0) == 0;
}

/* A thread that has used the driver runs the driver's code as it ends, and so must end first. */
void reclaimer_stop(void)
{
    listing_drop();
    await_briefly(is_starting);
    /* It is the reclaimer that runs the exit handlers, if it was the process's last thread. */
    if (!reclaimer.thread || this_thread.is_reclaimer || !state_lock_or_give_up())
        return;
    registry_wake(process_entry_current());
    state_unlock();
    await_briefly(exists);
}
