#include "interpose/checks/misuse.h"

#include "interpose/checks/quarantine.h"
#include "interpose/state/history.h"
#include "report/incident.h"

/* Of an address at which nothing is live. */
NEEDS_LOCK static void explain_from_the_past(struct incident *incident)
{
    bool was_freed = true;
    const struct block_info *last =
        quarantine_recall(incident->address) ?: history_recall(incident->address, &was_freed);
    if (!last)
        return;
    incident->kind = was_freed ? INCIDENT_DOUBLE_FREE : INCIDENT_STALE_FREE;
    incident->block = *last;
}

NEEDS_LOCK static void explain(struct incident *incident, const struct block *block)
{
    bool at_start = block->address == incident->address;
    if (block->state == BLOCK_LIVE) {
        incident->kind = at_start ? INCIDENT_WRONG_KIND : INCIDENT_INTERIOR_FREE;
        incident->block = block_info_of(block, NULL);
        return;
    }
    incident->kind = at_start ? INCIDENT_DOUBLE_FREE : INCIDENT_INVALID_FREE;
    if (at_start && block->state == BLOCK_FREEING)
        incident->block = block_info_of(block, NULL);
    else
        explain_from_the_past(incident);
}

RARE void misuse_of_free(const char *call, uint64_t address, const struct block *block,
                         const struct site *site)
{
    struct incident incident = {.kind = INCIDENT_INVALID_FREE, .call = call, .address = address};
    if (block)
        explain(&incident, block);
    else
        explain_from_the_past(&incident);
    block_info_retain(incident.block);
    state_unlock();
    incident.stack = stack_of_incident(site);
    incident_report(&incident, NULL);
    stack_release(incident.stack);
    block_info_release(&incident.block);
    state_lock();
}

/* Programs do try such calls on memory of their own, to learn whether it was registered. */
CUresult misuse_if_refused(CUresult result, const char *call, uint64_t address,
                           const struct site *site)
{
    bool is_refused =
        result == CUDA_ERROR_INVALID_VALUE || result == CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED;
    if (!is_refused || !state_lock_if_safe())
        return result;
    const struct block *block =
        index_block_containing(&state.index, address) ?: live_counted_at(address);
    if (block && block->state == BLOCK_LIVE)
        misuse_of_free(call, address, block, site);
    state_unlock();
    return result;
}
