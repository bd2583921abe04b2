#include "interpose/allocator/graphs.h"

#include "interpose/driver/graph_memory.h"
#include "interpose/reclaim/oom.h"
#include "interpose/state/launch_gate.h"
#include "interpose/state/unpooled.h"
#include "report/record/outcome.h"

#include <stdlib.h>

#define HASH_NONFATAL_OOM 1
#include <uthash.h>

/* Where an allocation was captured, until its graph is instantiated. */
struct captured {
    uint64_t address;
    struct stack *stack;
    UT_hash_handle hh;
};

/* An executable graph that has nodes which allocate or free. */
struct executable {
    CUgraphExec handle;
    uint64_t number;
    struct graph_effects effects;
    UT_hash_handle hh;
    struct stack *stacks[]; /* one for each effect */
};

/* A forked child never uses them, as its calls of the driver fail. */
static struct captured *captures GUARDED;
static struct executable *executables GUARDED;

/* Of the executables ever recorded. While it is 0, a launch takes no lock. */
static _Atomic uint64_t last_number;

/* The caller gets the reference. */
NEEDS_LOCK static struct stack *take_captured_stack(uint64_t address)
{
    struct captured *captured = NULL;
    HASH_FIND(hh, captures, &address, sizeof address, captured);
    if (!captured)
        return NULL;
    struct stack *stack = captured->stack;
    HASH_DELETE(hh, captures, captured);
    free(captured);
    return stack;
}

void graphs_note_capture(uint64_t address, const struct site *site)
{
    struct stack *stack = stack_of_allocation(site);
    if (!stack)
        return;
    state_lock();
    stack_release(take_captured_stack(address));
    struct captured *captured = malloc(sizeof *captured);
    if (captured) {
        *captured = (struct captured){.address = address, .stack = stack};
        HASH_ADD(hh, captures, address, sizeof address, captured);
    }
    if (!captured || !captured->hh.tbl) {
        stack_release(stack);
        free(captured);
    }
    state_unlock();
}

bool graphs_capture_free(uint64_t address, CUstream stream)
{
    if (!last_number || !state_lock_or_give_up())
        return false;
    bool is_tracked = live_unpooled_at(address) != NULL;
    state_unlock();
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    return is_tracked && driver.cuStreamIsCapturing(stream, &status) == CUDA_SUCCESS &&
           status != CU_STREAM_CAPTURE_STATUS_NONE;
}

NEEDS_LOCK static struct executable *find(CUgraphExec handle)
{
    struct executable *executable = NULL;
    HASH_FIND_PTR(executables, &handle, executable);
    return executable;
}

static void discard(struct executable *executable)
{
    for (size_t i = 0; i < executable->effects.count; i++)
        stack_release(executable->stacks[i]);
    free(executable->effects.items);
    free(executable);
}

/* The driver may give the handle out again before a destroy returns, so a newer record stays. */
NEEDS_LOCK static void forget(CUgraphExec handle, uint64_t newest)
{
    struct executable *executable = find(handle);
    if (executable && executable->number <= newest) {
        HASH_DELETE(hh, executables, executable);
        discard(executable);
    }
}

/* Takes over `effects`. A node that was not captured gets the `fallback` stack. */
NEEDS_LOCK static bool add(CUgraphExec handle, struct graph_effects effects, struct stack *fallback)
{
    struct executable *executable =
        calloc(1, sizeof *executable + effects.count * sizeof(struct stack *));
    if (!executable) {
        free(effects.items);
        return false;
    }
    executable->handle = handle;
    executable->number = ++last_number;
    executable->effects = effects;
    for (size_t i = 0; i < effects.count; i++)
        if (effects.items[i].balance >= 0)
            executable->stacks[i] =
                take_captured_stack(effects.items[i].address) ?: stack_retain(fallback);
    HASH_ADD_PTR(executables, handle, executable);
    if (executable->hh.tbl)
        return true;
    discard(executable);
    return false;
}

/* Any older record of the handle goes: a reset destroys executables without a call for each. */
WITHOUT_LOCK static bool record(CUgraphExec handle, CUgraph graph, const struct site *site)
{
    if (state_is_interrupted())
        return false;
    struct graph_effects effects;
    bool is_known = graph_memory_read(graph, &effects);
    struct stack *stack = effects.count > 0 ? stack_of_allocation(site) : NULL;
    state_lock();
    forget(handle, last_number);
    if (effects.count > 0)
        is_known = add(handle, effects, stack);
    state_unlock();
    stack_release(stack);
    return is_known;
}

CUresult graphs_note_instantiation(CUresult result, const CUgraphExec *executable, CUgraph graph,
                                   const struct site *site)
{
    if (result == CUDA_SUCCESS && !record(*executable, graph, site))
        outcome_note_gap(GAP_UNRECORDED);
    return result;
}

/* An update keeps the types of the nodes, so only a graph that is on record is read again. */
CUresult graphs_note_update(CUresult result, CUgraphExec executable, CUgraph graph,
                            const struct site *site)
{
    if (result != CUDA_SUCCESS || !last_number || !state_lock_if_safe())
        return result;
    bool is_recorded = find(executable) != NULL;
    state_unlock();
    if (is_recorded && !record(executable, graph, site))
        outcome_note_gap(GAP_UNRECORDED);
    return result;
}

/* A block that is still live is replaced: that launch succeeds only if it frees the old one. */
NEEDS_LOCK static void apply(const struct executable *executable)
{
    for (size_t i = 0; i < executable->effects.count; i++) {
        const struct graph_effect *effect = &executable->effects.items[i];
        struct block_info info = {.address = effect->address,
                                  .size = effect->size,
                                  .memory = effect->memory,
                                  .allocated = executable->stacks[i]};
        if (effect->balance > 0)
            unpooled_add(info, NULL, 0);
        else if (effect->balance < 0)
            unpooled_release(effect->address, state_last_serial());
    }
}

static CUresult launch_through_gate(__typeof__(cuGraphLaunch) *launch, CUgraphExec executable,
                                    CUstream stream)
{
    bool has_entered = launch_gate_enter();
    CUresult result = launch(executable, stream);
    launch_gate_leave(has_entered);
    return result;
}

CUresult graphs_launch(__typeof__(cuGraphLaunch) *launch, CUgraphExec executable, CUstream stream)
{
    CUresult result = RETRY_ON_OOM(launch_through_gate(launch, executable, stream));
    if (result == CUDA_SUCCESS && last_number && state_lock_if_safe()) {
        const struct executable *recorded = find(executable);
        if (recorded)
            apply(recorded);
        state_unlock();
    }
    return result;
}

/* What its launches have allocated stays so. */
CUresult graphs_destroy(CUgraphExec executable)
{
    uint64_t newest = last_number;
    CUresult result = driver.cuGraphExecDestroy(executable);
    if (result == CUDA_SUCCESS && newest && state_lock_or_give_up()) {
        forget(executable, newest);
        state_unlock();
    }
    return result;
}
