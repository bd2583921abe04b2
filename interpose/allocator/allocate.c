#include "interpose/allocator/allocate.h"

#include "interpose/allocator/cache.h"
#include "interpose/allocator/exiting.h"
#include "interpose/allocator/free.h"
#include "interpose/allocator/take.h"
#include "interpose/checks/contents.h"
#include "interpose/checks/guard.h"
#include "interpose/state/ledger.h"
#include "interpose/state/state.h"

RARE static void report_out_of_memory(const struct request *request, const struct account *account,
                                      const struct site *site)
{
    struct incident incident = {
        .kind = INCIDENT_OUT_OF_MEMORY,
        .call = request->heap == DEVICE_HEAP ? "cudaMalloc" : "cudaMallocHost",
        .stack = stack_of_incident(site),
        .block = {.size = request->size, .device = account->device},
    };
    incident_report(&incident, ledger_find_holders);
    stack_release(incident.stack);
}

/* GPUPOOL_FILL and GPUPOOL_GUARD. */
RARE static CUresult prepare(const struct request *request, uint64_t address,
                             const struct site *site)
{
    enum memory_kind kind = request->heap == DEVICE_HEAP ? MEMORY_DEVICE : MEMORY_PINNED;
    struct pattern whole = {kind, address, request->size, settings.fill == FILL_ZERO ? 0 : POISON};
    CUresult result =
        settings.fill == FILL_NONE ? CUDA_SUCCESS : WITH_ROOM(contents_write_new(whole));
    if (result == CUDA_SUCCESS && settings.guard)
        result = WITH_ROOM(guard_place(address));
    if (result != CUDA_SUCCESS)
        free_block(kind, address, site);
    return result;
}

FLAT static CUresult allocate(unsigned heap, size_t size, uint64_t *address,
                              const struct site *site)
{
    struct request request = {.heap = heap, .size = size};
    /*
     * This one cheap call fails whenever an allocation must: with no context or a destroyed one,
     * in a callback, after a fork, after a fault. The driver then gives its own answer.
     */
    if (driver.cuCtxGetId(NULL, &request.context) == CUDA_SUCCESS)
        request.stack = stack_of_allocation(site);
    else
        request.context = NO_CONTEXT;

    const struct account *account = NULL;
    CUresult result = take_block(&request, address, &account);
    stack_release(request.stack);
    if (result == CUDA_ERROR_OUT_OF_MEMORY && account)
        report_out_of_memory(&request, account, site);
    if (result == CUDA_SUCCESS && (settings.fill != FILL_NONE || settings.guard))
        result = prepare(&request, *address, site);
    exiting_give_way();
    return result;
}

CUresult allocate_device(CUdeviceptr *out, size_t size, const struct site *site)
{
    uint64_t address = *out;
    CUresult result = allocate(DEVICE_HEAP, size, &address, site);
    *out = address;
    return result;
}

CUresult allocate_pinned(void **out, size_t size, unsigned flags, const struct site *site)
{
    uint64_t address = (uintptr_t)*out;
    CUresult result = allocate(flags, size, &address, site);
    *out = host_pointer(address);
    return result;
}

/* The driver's pitch for a row, or 0 if it would not allocate one. */
static size_t pitch_for(size_t width, unsigned element_size)
{
    if ((element_size != 4 && element_size != 8 && element_size != 16) || width > SIZE_POOLABLE_MAX)
        return 0;
    size_t unit = (size_t)current_device_attribute(CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT);
    return unit ? (width + unit - 1) / unit * unit : 0;
}

CUresult allocate_rows(CUdeviceptr *out, size_t *out_pitch, size_t width, size_t height,
                       unsigned element_size, const struct site *site)
{
    size_t pitch = pitch_for(width, element_size);
    size_t size = 0;
    if (!out || !out_pitch || __builtin_mul_overflow(pitch, height, &size) || size == 0)
        return driver.cuMemAllocPitch_v2(out, out_pitch, width, height, element_size);
    CUresult result = allocate_device(out, size, site);
    if (result == CUDA_SUCCESS)
        *out_pitch = pitch;
    return result;
}
