#include "interpose/state/backend.h"

#include "base/clock.h"
#include "interpose/state/state.h"
#include "report/io/log.h"
#include "report/io/text.h"

#include <inttypes.h>

WITHOUT_LOCK static void count_calls(struct stats *stats, uint64_t *calls, unsigned count,
                                     uint64_t start)
{
    uint64_t elapsed = clock_nanoseconds() - start;
    state_lock();
    if (!this_thread.releases_for_exit) {
        *calls += count;
        stats->driver_nanoseconds += elapsed;
    }
    state_unlock();
}

#define IN_BACKEND(call)             \
    ({                               \
        this_thread.backend_calls++; \
        CUresult outcome = (call);   \
        this_thread.backend_calls--; \
        outcome;                     \
    })

CUresult backend_allocate(struct account *account, struct extent *extent)
{
    uint64_t start = clock_nanoseconds();
    CUresult result = IN_BACKEND(source_allocate(extent));
    if (!account)
        return result;
    enum origin own = kinds[account->memory.kind].origin;
    if (result != CUDA_SUCCESS && extent->origin != own) {
        extent->origin = own;
        result = IN_BACKEND(source_allocate(extent));
    }
    count_calls(&account->stats, &account->stats.driver_allocations, 1, start);
    log_line(VERBOSITY_DEBUG, "%s: driver allocation of %zu bytes at %#" PRIx64 " returned %d",
             text_memory(account->memory).chars, extent->size,
             result == CUDA_SUCCESS ? extent->address : 0, result);
    return result;
}

WITHOUT_LOCK static CUresult note_free(struct account *account, uint64_t address, uint64_t start,
                                       CUresult result)
{
    count_calls(&account->stats, &account->stats.driver_frees, 1, start);
    log_line(VERBOSITY_DEBUG, "%s: driver free of %#" PRIx64 " returned %d",
             text_memory(account->memory).chars, address, result);
    return result;
}

CUresult backend_free(struct account *account, struct extent extent)
{
    uint64_t start = clock_nanoseconds();
    return note_free(account, extent.address, start, IN_BACKEND(source_free(&extent)));
}

CUresult backend_free_in_stream(struct account *account, struct extent extent, CUstream stream)
{
    uint64_t start = clock_nanoseconds();
    return note_free(account, extent.address, start, driver.cuMemFreeAsync(extent.address, stream));
}

void backend_finish_frees(struct account *account, CUstream stream)
{
    uint64_t start = clock_nanoseconds();
    driver.cuStreamSynchronize(stream);
    count_calls(&account->stats, &account->stats.driver_frees, 0, start);
}
