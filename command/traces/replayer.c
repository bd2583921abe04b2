#include "command/traces/replayer.h"

#include "command/common/command.h"
#include "command/traces/cost.h"
#include "pool/policy.h"

#include <sys/param.h>
#include <unistd.h>
#include <uthash.h>

struct heaps_key {
    uint64_t context, memory_number;
};

/* One context's heaps in one memory. */
struct context_heaps {
    struct heap first;
    struct replayer *replayer;
    struct footprint *footprint, *joint_footprint;
    struct index index; /* its own, so that a reset need not walk the blocks of others */
    size_t held;        /* its part of the footprint */
    struct heaps_key key;
    UT_hash_handle hh;
};

static struct context_heaps *heaps_with(const struct heap *heap)
{
    return (struct context_heaps *)heap->first;
}

/* `change` wraps round for a release. */
static void count_held(struct context_heaps *heaps, size_t change)
{
    heaps->held += change;
    footprint_add(heaps->footprint, change);
    footprint_add(heaps->joint_footprint, change);
}

static uint64_t assign_address(struct context_heaps *heaps, size_t size)
{
    count_held(heaps, size_round(size));
    heaps->replayer->next_address += roundup(size, SIZE_PAGE);
    return heaps->replayer->next_address - roundup(size, SIZE_PAGE);
}

static void count_time(struct context_heaps *heaps, size_t size)
{
    heaps->first.account->stats.driver_nanoseconds += cost_of_call(&heaps->first, size);
}

static uint64_t driver_allocate(struct context_heaps *heaps, size_t size)
{
    heaps->first.account->stats.driver_allocations++;
    count_time(heaps, size);
    return assign_address(heaps, size);
}

static void driver_free(struct segment *segment)
{
    struct context_heaps *heaps = heaps_with(heap_of(segment));
    heaps->first.account->stats.driver_frees++;
    count_time(heaps, segment->size);
    count_held(heaps, -size_round(segment->size));
    pool_forget(segment);
}

static void shrink(struct heap *first, struct goal goal)
{
    for (struct segment *segment = NULL; (segment = policy_next_to_release(first, &goal));) {
        policy_note_release(segment, &goal);
        driver_free(segment);
    }
}

static void open_account(struct replayer *replayer, struct memory memory, size_t capacity)
{
    struct memory bound = memory_bounding(memory);
    struct account *bounding = &replayer->accounts[memory_number(bound)];
    struct account *account = &replayer->accounts[memory_number(memory)];
    if (!bounding->settings)
        account_open(bounding, &replayer->settings, bound, capacity);
    if (account != bounding)
        account_open(account, &replayer->settings, memory, capacity);
    /* The library measures how much of the GPU paged memory leaves, which a trace does not say. */
    if (kinds[memory.kind].is_paged)
        account->budget.tracks_available = false;
    else if (account != bounding)
        account_join(bounding, account);
}

static struct context_heaps *find_heaps(const struct replayer *replayer, struct heaps_key key)
{
    struct context_heaps *heaps = NULL;
    HASH_FIND(hh, replayer->heaps, &key, sizeof key, heaps);
    return heaps;
}

static struct context_heaps *heaps_for(struct replayer *replayer, const struct walk *walk)
{
    size_t number = memory_number(walk->row.memory);
    struct account *account = &replayer->accounts[number];
    struct heaps_key key = {.context = walk->row.context, .memory_number = number};
    struct context_heaps *heaps = find_heaps(replayer, key);
    if (heaps)
        return heaps;

    if (!account->settings)
        open_account(replayer, walk->row.memory, walk->usage[number].capacity);
    heaps = must(calloc(1, sizeof *heaps));
    heap_open(&heaps->first, account, NULL, &heaps->index);
    heaps->replayer = replayer;
    heaps->footprint = &replayer->footprints[number];
    heaps->joint_footprint =
        &replayer->joint_footprints[memory_number(memory_bounding(walk->row.memory))];
    heaps->key = key;
    HASH_ADD(hh, replayer->heaps, key, sizeof key, heaps);
    return heaps;
}

static struct segment *add_segment(size_t size, void *data)
{
    struct heap *heap = data;
    return must(pool_add_idle(&heap->pool, driver_allocate(heaps_with(heap), size), size));
}

static void allocate_ahead(struct heap *heap)
{
    struct prealloc_step step;
    heap->needs_prealloc = false;
    for (size_t i = 0; policy_prealloc_step(heap->account, i, &step); i++)
        policy_run_prealloc_step(heap, &step, add_segment, heap);
}

/* The driver's own pool is taken for so many bytes, any of which can serve any block. */
static void keep_in_drivers_pool(struct context_heaps *heaps, size_t bytes)
{
    struct budget *budget = heaps->first.pool.budget;
    footprint_add(heaps->footprint, bytes - budget->in_drivers_pool);
    footprint_add(heaps->joint_footprint, bytes - budget->in_drivers_pool);
    budget_set_in_drivers_pool(budget, bytes);
}

static struct block *allocate_from_drivers_pool(struct context_heaps *heaps, size_t requested)
{
    struct account *account = heaps->first.account;
    size_t size = size_round(requested);
    size_t kept = account->budget.in_drivers_pool;
    policy_note_ordered_allocation(&heaps->first, size);
    keep_in_drivers_pool(heaps, size_less(kept, size));
    account->stats.hits += size <= kept;
    uint64_t address = size <= kept ? assign_address(heaps, size) : driver_allocate(heaps, size);
    return must(policy_add_miss(&heaps->first, address, size, requested, 0, true));
}

static void free_to_drivers_pool(struct block *block)
{
    struct context_heaps *heaps = heaps_with(block_heap(block));
    struct account *account = heaps->first.account;
    size_t unused = account->budget.in_drivers_pool + block->size;
    policy_note_ordered_free(&heaps->first, block->size);
    count_held(heaps, -block->size);
    pool_forget(block->segment);
    size_t allowance = account_allowance(account);
    if (unused > allowance) {
        account->stats.driver_frees++;
        count_time(heaps, unused - allowance);
    }
    keep_in_drivers_pool(heaps, MIN(unused, allowance));
}

static struct block *allocate(struct context_heaps *heaps, const struct trace_row *row)
{
    if (heap_kind(&heaps->first)->is_kept_by_driver)
        return allocate_from_drivers_pool(heaps, row->bytes);
    struct heap *heap = must(heap_find(&heaps->first, row->flags, 0));
    if (policy_allocates_ahead(heap, row->bypass))
        allocate_ahead(heap);
    bool is_pooled = policy_pools(heap, row->bytes, row->bypass);
    struct block *block = is_pooled ? policy_take(heap, row->bytes, row->shape) : NULL;
    heap->account->stats.hits += block != NULL;
    if (block)
        return block;
    struct plan plan = policy_plan_miss(heap, row->bytes, row->bypass);
    if (!row->bypass)
        shrink(heap->first, policy_note_miss(heap, row->bytes, plan));
    uint64_t address = driver_allocate(heaps, plan.best_size);
    return must(
        policy_add_miss(heap, address, plan.best_size, row->bytes, row->shape, plan.single_use));
}

static void free_block(struct block *block, bool bypass)
{
    struct heap *first = block_heap(block)->first;
    if (heap_kind(first)->is_kept_by_driver) {
        free_to_drivers_pool(block);
        return;
    }
    if (policy_frees_to_driver(block, bypass)) {
        if (!bypass)
            policy_note_free_to_driver(block_heap(block), block->size);
        driver_free(block->segment);
        return;
    }
    pool_give(block);
    shrink(first, GOAL_OF_A_FREE);
}

/* `owner` may be NULL. */
static void forget(struct replayer *replayer, struct context_heaps *heaps)
{
    if (!heaps)
        return;
    FOR_EACH_HEAP (&heaps->first, heap)
        heap_forget(heap);
    heap_free_others(&heaps->first);
    keep_in_drivers_pool(heaps, 0);
    count_held(heaps, -heaps->held);
    HASH_DELETE(hh, replayer->heaps, heaps);
    free(heaps);
}

static void reset(struct replayer *replayer, uint64_t context)
{
    for (size_t i = 0; i < MEMORY_COUNT; i++)
        if (replayer->accounts[i].settings)
            forget(replayer, find_heaps(replayer, (struct heaps_key){.context = context,
                                                                     .memory_number = i}));
}

static struct block **slot_of(struct replayer *replayer, const struct walk *walk)
{
    if (walk->slot >= replayer->block_capacity) {
        replayer->block_capacity = 2 * walk->slot + 1;
        replayer->blocks =
            must(realloc(replayer->blocks, replayer->block_capacity * sizeof(struct block *)));
    }
    return &replayer->blocks[walk->slot];
}

void replayer_read_settings(void)
{
    options_read(&settings, environ, log_to_stderr);
    if (settings.free == FREE_DEFER || amount_is_set(settings.quarantine) ||
        settings.idle_release.nanoseconds)
        log_to_stderr("a replay leaves out deferred frees, the quarantine and idle release");
}

void replayer_event(struct replayer *replayer, struct walk *walk)
{
    const struct trace_row *row = &walk->row;
    if (walk->reader.csv.failed)
        return;
    if (replayer->next_address > UINT64_MAX / 2)
        csv_complain(&walk->reader.csv, "the allocations so far add up to more than 8 EiB");
    else if (row->op == TRACE_ALLOC)
        *slot_of(replayer, walk) = allocate(heaps_for(replayer, walk), row);
    else if (row->op == TRACE_FREE)
        free_block(replayer->blocks[walk->slot], row->bypass);
    else if (row->op == TRACE_RESET)
        reset(replayer, row->context);
    else if (row->op == TRACE_QUERY)
        budget_note_query(&replayer->accounts[memory_number(row->memory)].budget);
}

void replayer_finish(struct replayer *replayer)
{
    while (replayer->heaps)
        forget(replayer, replayer->heaps); // NOLINT(clang-analyzer-unix.Malloc)
    free(replayer->blocks);
}
