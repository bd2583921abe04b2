#include "interpose/checks/contents.h"

#include "interpose/state/claim.h"
#include "report/record/outcome.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum { CHUNK = 4 << 20 };

_Atomic uint64_t contents_comparisons;

struct search {
    struct pattern pattern;
    uint64_t damage;
};

/* A stream of its own, so that the work does not queue behind the program's kernels. */
static CUresult on_own_stream(CUresult (*work)(void *, CUstream), void *data)
{
    CUstream stream = NULL;
    CUresult result = driver.cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING);
    if (result != CUDA_SUCCESS)
        return result;
    result = work(data, stream);
    driver.cuStreamDestroy_v2(stream);
    return result;
}

static CUresult write_device(void *data, CUstream stream)
{
    const struct pattern *pattern = data;
    return driver.cuMemsetD8Async(pattern->address, pattern->byte, pattern->size, stream)
               ?: driver.cuStreamSynchronize(stream);
}

static CUresult write_pattern(void *data)
{
    const struct pattern *pattern = data;
    if (pattern->kind->is_on_gpu)
        return on_own_stream(write_device, data);
    memset(host_pointer(pattern->address), pattern->byte, pattern->size);
    /* Stores to write-combined memory are not ordered by anything weaker. */
    __sync_synchronize();
    return CUDA_SUCCESS;
}

CUresult contents_write_new(struct pattern pattern)
{
    CUstreamCaptureMode mode = current_relax_capture();
    CUresult result = write_pattern(&pattern);
    current_restore_capture(mode);
    return result;
}

/* Memory that is going with its context or with the driver is inspected by whoever ends that. */
MAY_DROP_LOCK static bool access_memory(struct context *owner, CUresult (*work)(void *), void *data)
{
    CUresult result = claim_run(owner, CLAIM_USE, work, data);
    if (result != CUDA_SUCCESS && result != CUDA_ERROR_CONTEXT_IS_DESTROYED &&
        result != CUDA_ERROR_INVALID_CONTEXT && result != CUDA_ERROR_DEINITIALIZED)
        outcome_note_gap(GAP_UNREADABLE);
    return result == CUDA_SUCCESS;
}

bool contents_write(struct context *owner, struct pattern pattern)
{
    return access_memory(owner, write_pattern, &pattern);
}

/* `bytes` is what the pattern's memory holds, from `offset` on. */
static void compare(struct search *search, const unsigned char *bytes, size_t offset, size_t size)
{
    contents_comparisons++;
    if (bytes[0] == search->pattern.byte && memcmp(bytes, bytes + 1, size - 1) == 0)
        return;
    for (size_t i = 0; i < size && !search->damage; i++)
        if (bytes[i] != search->pattern.byte)
            search->damage = search->pattern.address + offset + i;
}

static CUresult search_device(void *data, CUstream stream)
{
    struct search *search = data;
    const struct pattern *pattern = &search->pattern;
    unsigned char *copy = malloc(MIN(pattern->size, CHUNK));
    CUresult result = copy ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
    for (size_t done = 0; done < pattern->size && !result && !search->damage; done += CHUNK) {
        size_t size = MIN(pattern->size - done, CHUNK);
        result = driver.cuMemcpyAsync((uintptr_t)copy, pattern->address + done, size, stream)
                     ?: driver.cuStreamSynchronize(stream);
        if (result == CUDA_SUCCESS)
            compare(search, copy, done, size);
    }
    free(copy);
    return result;
}

static CUresult search_pattern(void *data)
{
    struct search *search = data;
    if (search->pattern.kind->is_on_gpu)
        return on_own_stream(search_device, search);
    compare(search, host_pointer(search->pattern.address), 0, search->pattern.size);
    return CUDA_SUCCESS;
}

uint64_t contents_find_damage(struct context *owner, struct pattern pattern)
{
    struct search search = {.pattern = pattern};
    if (!state.has_stuck_thread) /* a teardown would no longer wait for the search */
        access_memory(owner, search_pattern, &search);
    return search.damage;
}

void contents_report_damage(enum incident_kind kind, uint64_t address,
                            const struct block_info *block)
{
    state_unlock();
    incident_report(&(struct incident){.kind = kind, .address = address, .block = *block}, NULL);
    state_lock();
}
