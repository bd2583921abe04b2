/* What sets managed memory apart from device memory. */
#pragma once

#include "interpose/state/context.h"
#include "interpose/state/process_entry.h"

/*
 * After the driver has allocated. Managed memory that does not fit on the card is paged rather than
 * refused, so no error tells the caches to shrink.
 */
WITHOUT_LOCK void managed_reclaim_for(struct account *account, size_t size);

/*
 * Before a call that advises, attaches, prefetches or discards. Not all of that can be undone, so
 * the block will go to the driver. managed_alter() returns the address to pass on.
 */
WITHOUT_LOCK CUdeviceptr managed_alter(CUdeviceptr address);
WITHOUT_LOCK void managed_alter_each(const CUdeviceptr *addresses, size_t count);

/* The length to attach. The driver takes only a whole allocation's, for which 0 also stands. */
WITHOUT_LOCK size_t managed_length_to_attach(CUdeviceptr address, size_t length);

/* Any GPU may be using a managed block, and a free waits for only one. */
NEEDS_LOCK static inline bool managed_is_shared(const struct block *block)
{
    return heap_kind(block_heap(block))->is_paged && process_entry_gpu_count() > 1;
}
