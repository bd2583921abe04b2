#include "interpose/reclaim/retention.h"

#include "base/hash.h"
#include "interpose/state/closing.h"
#include "interpose/state/process_entry.h"
#include "report/record/trace.h"

#include <string.h>

/* The driver's pool grows and shrinks by this much. */
#define POOL_CHUNK ((size_t)32 << 20)

/* What a GPU's default pool has been told to keep. */
static struct retention {
    size_t threshold GUARDED;           /* 0 while the pool behaves as it does without gpupool */
    size_t reserved GUARDED;            /* as last read */
    size_t in_use GUARDED;              /* after the last allocation or free */
    size_t peaks[TICKS_TO_AGE] GUARDED; /* of the bytes in use, for each of the last ticks; newest
                                           first */
    unsigned setters GUARDED;           /* 0 or 1 */
    uint64_t quiet_allocations GUARDED; /* since the pool was last seen to grow */
    _Atomic size_t trusted_bytes;       /* see retention_may_grow() */
    CUmemoryPool _Atomic pool;          /* NULL until its first allocation */
} retentions[DEVICE_LIMIT];
RESET_IN_CHILD(retentions);

/* A program may manage a pool before its first allocation tells that it is a default one. */
enum { APP_CONTROLLED_LIMIT = 256 };
static CUmemoryPool _Atomic app_controlled_pools[APP_CONTROLLED_LIMIT];
static atomic_uint app_controlled_count;

/* A program that has managed more pools than can be listed is taken to manage them all. */
static bool is_app_controlled(CUmemoryPool pool)
{
    unsigned count = app_controlled_count;
    for (unsigned i = 0; i < MIN(count, APP_CONTROLLED_LIMIT); i++)
        if (app_controlled_pools[i] == pool)
            return true;
    return count >= APP_CONTROLLED_LIMIT;
}

NEEDS_LOCK static void leave_to_program(CUmemoryPool pool)
{
    if (is_app_controlled(pool))
        return;
    app_controlled_pools[app_controlled_count] = pool;
    app_controlled_count++;
    state_end_epoch();
}

CUmemoryPool retention_pool_of(int device)
{
    CUmemoryPool pool = retentions[device].pool;
    if (!pool && driver.cuDeviceGetDefaultMemPool(&pool, device) == CUDA_SUCCESS)
        retentions[device].pool = pool;
    return is_app_controlled(pool) ? NULL : pool;
}

static struct retention *retention_of(const struct account *account)
{
    return &retentions[account->memory.device];
}

size_t retention_threshold(const struct account *account)
{
    return retention_of(account)->threshold;
}

bool retention_may_grow(int device, size_t size)
{
    return size > atomic_load_explicit(&retentions[device].trusted_bytes, memory_order_relaxed);
}

bool retention_note_allocation(const struct account *account, size_t reserved)
{
    struct retention *retention = retention_of(account);
    retention->reserved = reserved ?: retention->reserved;
    bool is_hit = retention->reserved <= retention->threshold;
    retention->quiet_allocations = is_hit ? retention->quiet_allocations + 1 : 0;
    return is_hit;
}

/*
 * A pool also grows while it has enough free bytes, if they are scattered or another stream's. So
 * its size is read until it has been quiet for a while, and then at intervals that no loop shares.
 */
NEEDS_LOCK static bool is_due_for_reading(const struct retention *retention)
{
    enum { READING_INTERVAL = 16 };
    return retention->quiet_allocations < READING_INTERVAL ||
           hash_append(0, retention->quiet_allocations) % READING_INTERVAL == 0;
}

static size_t read_attribute(CUmemoryPool pool, CUmemPool_attribute attribute)
{
    cuuint64_t value = 0;
    driver.cuMemPoolGetAttribute(pool, attribute, &value);
    return value;
}

/* Even reading a pool's attribute would invalidate a capture. */
RARE size_t retention_read_reserved(CUmemoryPool pool)
{
    CUstreamCaptureMode mode = current_relax_capture();
    size_t reserved = read_attribute(pool, CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT);
    current_restore_capture(mode);
    return reserved;
}

struct change {
    CUmemoryPool pool;
    cuuint64_t from, to;
    bool trims;

    /* make_change() sets these. */
    bool was_made, was_overruled;
    size_t reserved_before, reserved;
    uint64_t nanoseconds;
};

/* A trim waits for no kernel. It takes only what the driver alone would have released by now. */
static void make_change(struct change *change)
{
    CUmemoryPool pool = change->pool;
    uint64_t start = clock_nanoseconds();
    CUstreamCaptureMode mode = current_relax_capture();
    cuuint64_t found = change->from;
    driver.cuMemPoolGetAttribute(pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &found);
    change->was_overruled = found != change->from;
    change->was_made = !change->was_overruled &&
                       driver.cuMemPoolSetAttribute(pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD,
                                                    &change->to) == CUDA_SUCCESS;
    change->reserved_before = read_attribute(pool, CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT);
    if (change->was_made && change->trims)
        driver.cuMemPoolTrimTo(pool, change->to);
    change->reserved = read_attribute(pool, CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT);
    current_restore_capture(mode);
    change->nanoseconds = clock_nanoseconds() - start;
}

/* Counts what is kept as the account's cache. */
NEEDS_LOCK static void update_budget(struct account *account)
{
    struct retention *retention = retention_of(account);
    budget_set_retained(&account->budget, MIN(retention->reserved, retention->threshold));
    size_t trusted = is_due_for_reading(retention) ? 0 : account->budget.in_drivers_pool;
    atomic_store_explicit(&retention->trusted_bytes, trusted, memory_order_relaxed);
}

NEEDS_LOCK static void note_change(struct account *account, const struct change *change)
{
    struct retention *retention = retention_of(account);
    /* A library that gets round the hooks has set a threshold of its own. */
    if (change->was_overruled)
        leave_to_program(change->pool);
    if (change->was_made || change->was_overruled) {
        retention->threshold = change->was_made ? change->to : 0;
        retention->reserved = change->reserved;
    }
    update_budget(account);
    process_entry_update(account);
    if (change->trims && change->reserved < change->reserved_before) {
        account->stats.driver_frees++;
        account->stats.driver_nanoseconds += change->nanoseconds;
        TRACE(account, TRACE_RELEASE, .bytes = change->reserved_before - change->reserved);
    }
}

/* One thread at a time, or a late one could overwrite the program's own threshold. */
MAY_DROP_LOCK RARE static void set_threshold(struct account *account, size_t threshold, bool trims)
{
    struct retention *retention = retention_of(account);
    while (retention->setters > 0)
        if (!state_wait())
            return;
    struct change change = {.pool = retention->pool,
                            .from = retention->threshold,
                            .to = is_app_controlled(retention->pool) ? 0 : threshold,
                            .trims = trims};
    if (change.to == change.from)
        return;
    process_entry_settles_in(RELEASE_TIMEOUT);
    state_claim_and_unlock(&retention->setters);
    make_change(&change);
    state_lock_and_unclaim(&retention->setters);
    note_change(account, &change);
    process_entry_settles_in(0);
}

/* A block can outlive its context, but caches are emptied by their contexts. */
NEEDS_LOCK static bool has_open_context(const struct account *account)
{
    FOR_EACH_CONTEXT (context)
        if (context_heaps_in(context, account) && !closing_bars(context->handle))
            return true;
    return false;
}

/* The threshold counts the memory in use too. */
NEEDS_LOCK static size_t most_to_hold(const struct account *account)
{
    size_t allowance = has_open_context(account) ? account_allowance(account) : 0;
    return allowance > 0 ? MIN(retention_of(account)->reserved, account->budget.used + allowance)
                         : 0;
}

/*
 * In a pool that has more than it may keep, the most to hold moves with every block, and following
 * it would take four driver calls each time. A threshold that is left a little low breaks no bound.
 */
NEEDS_LOCK static size_t next_threshold(const struct account *account)
{
    const struct retention *retention = retention_of(account);
    size_t most = most_to_hold(account);
    bool is_small_rise = most > retention->threshold && most - retention->threshold < POOL_CHUNK;
    return is_small_rise && most < retention->reserved ? retention->threshold : most;
}

void retention_keep(struct account *account)
{
    struct retention *retention = retention_of(account);
    retention->peaks[0] = MAX(retention->peaks[0], MAX(retention->in_use, account->budget.used));
    /* An allocation that the pool had kept memory for leaves less kept, which needs no check. */
    bool was_hit = account->budget.used > retention->in_use && retention->quiet_allocations > 0;
    retention->in_use = account->budget.used;
    size_t threshold = was_hit ? retention->threshold : next_threshold(account);
    if (threshold != retention->threshold && !state.exiting && !state.stopped)
        set_threshold(account, threshold, false);
    update_budget(account);
}

/* The driver's pool is in chunks, so it needs somewhat more than the blocks do. */
NEEDS_LOCK static size_t needed_lately(struct retention *retention)
{
    size_t peak = 0;
    for (size_t i = 0; i < TICKS_TO_AGE; i++)
        peak = MAX(peak, retention->peaks[i]);
    memmove(retention->peaks + 1, retention->peaks, sizeof retention->peaks - sizeof peak);
    retention->peaks[0] = 0;
    return peak > 0 ? peak + BUDGET_FLOOR : 0;
}

void retention_tick(struct account *account)
{
    struct retention *retention = retention_of(account);
    size_t needed = needed_lately(retention);
    size_t threshold = MIN(most_to_hold(account), account->ages ? needed : SIZE_MAX);
    if (threshold >= retention->threshold)
        return;
    demand_forfeit(&account->budget, retention->threshold - threshold);
    set_threshold(account, threshold, true);
}

bool retention_end(struct account *account)
{
    const struct retention *retention = retention_of(account);
    bool has_kept = account->budget.in_drivers_pool > 0;
    if (retention->threshold > 0 || retention->setters > 0)
        set_threshold(account, 0, true);
    return has_kept && retention->threshold == 0;
}

void retention_pause(CUmemoryPool pool)
{
    if (!pool || !state_lock_if_safe())
        return;
    for (int device = 0; device < DEVICE_LIMIT; device++)
        if (retentions[device].pool == pool)
            retention_end(state_account(memory_of(MEMORY_STREAM_ORDERED, device)));
    state_unlock();
}

void retention_yield(CUmemoryPool pool, CUmemPool_attribute attribute)
{
    bool is_managing = attribute == CU_MEMPOOL_ATTR_RELEASE_THRESHOLD ||
                       attribute == CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT ||
                       attribute == CU_MEMPOOL_ATTR_RESERVED_MEM_HIGH;
    if (!is_managing || !pool || !state_lock_if_safe())
        return;
    leave_to_program(pool);
    state_unlock();
    retention_pause(pool);
}
