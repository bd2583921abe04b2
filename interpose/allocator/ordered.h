/*
 * Stream-ordered blocks. The driver allocates and frees each one, as only it knows the order of the
 * streams. All are tracked. Those from a default pool are counted too, so that retention.h knows
 * what is in use.
 */
#pragma once

#include "interpose/allocator/ordered_pool.h"
#include "report/stacks/unwind.h"

struct ordered_request {
    struct pool_key key;
    struct ordered_pool pool; /* if it is known */
    size_t size;
    uint64_t start; /* on the clock; 0 if nothing needs the call's time or the pool's size */
};

/* Before the program's call. `named` is its pool, or NULL. */
struct ordered_request ordered_begin(CUmemoryPool named, CUstream stream, size_t size);

/* After the program's call at `site`. */
WITHOUT_LOCK void ordered_note_allocation(struct ordered_request *request, uint64_t address,
                                          const struct site *site);

/* Moves the pool's threshold, once a block that the account counts has been released. */
MAY_DROP_LOCK void ordered_note_free(struct account *account);

/* The driver had no memory for a call. That is put down to the current GPU, whatever the pool. */
WITHOUT_LOCK void ordered_note_refusal(size_t size, const struct site *site);

WITHOUT_LOCK CUresult ordered_trim(CUmemoryPool pool, size_t most);
