#include "interpose/allocator/allocate.h"

#include "base/numa.h"
#include "interpose/allocator/exiting.h"
#include "interpose/allocator/free.h"
#include "interpose/allocator/managed.h"
#include "interpose/allocator/take.h"
#include "interpose/allocator/track_unpooled.h"
#include "interpose/checks/contents.h"
#include "interpose/checks/guard.h"
#include "interpose/checks/post_mortem.h"
#include "interpose/driver/shape.h"
#include "interpose/reclaim/cache.h"
#include "interpose/reclaim/oom.h"
#include "interpose/state/events.h"
#include "report/incident.h"
#include "report/record/profile.h"

#include <string.h>

WITHOUT_LOCK RARE static void report_out_of_memory(const struct request *request,
                                                   const struct site *site)
{
    if (!post_mortem_note_refusal(request->account->memory, request->size, site))
        return;
    struct incident incident = {
        .kind = INCIDENT_OUT_OF_MEMORY,
        .call = kinds[request->kind].allocate_call,
        .stack = stack_of_incident(site),
        .block = {.size = request->size, .memory = request->account->memory},
    };
    incident_report(&incident, live_find_holders);
    stack_release(incident.stack);
}

/* GPUPOOL_FILL and GPUPOOL_GUARD. A block that has no heap gets the fill too. */
WITHOUT_LOCK RARE static CUresult prepare(const struct request *request, uint64_t address,
                                          const struct site *site)
{
    struct pattern whole = {.kind = &kinds[request->kind],
                            .address = address,
                            .size = request->size,
                            .byte = settings.fill == FILL_ZERO ? 0 : POISON};
    CUresult result =
        settings.fill == FILL_NONE ? CUDA_SUCCESS : RETRY_ON_OOM(contents_write_new(whole));
    if (result == CUDA_SUCCESS && settings.guard)
        result = RETRY_ON_OOM(guard_place(address));
    if (result != CUDA_SUCCESS)
        free_block(request->kind, address, site);
    return result;
}

WITHOUT_LOCK FLAT static CUresult serve(struct request *request, void *out, const struct site *site)
{
    uint64_t address = 0;
    memcpy(&address, out, sizeof address);
    /*
     * This one cheap call fails whenever an allocation must: with no context or a destroyed one,
     * in a callback, after a fork, after a fault. The driver then gives its own answer.
     */
    request->context = current_id();
    request->stack = request->context == NO_CONTEXT ? NULL : stack_of_allocation(site);
    request->start = profile_clock();
    CUresult result = take_block(request, &address);
    stack_release(request->stack);
    if (result == CUDA_ERROR_OUT_OF_MEMORY && request->account)
        report_out_of_memory(request, site);
    if (result == CUDA_SUCCESS && request->account && kinds[request->kind].is_paged)
        managed_reclaim_for(request->account, request->size);
    if (result == CUDA_SUCCESS && !request->is_ready && kinds[request->kind].takes_checks)
        result = prepare(request, address, site);
    memcpy(out, &address, sizeof address);
    exiting_pause();
    return result;
}

CUresult allocate_block(enum memory_kind kind, unsigned flags, void *out, size_t size,
                        const struct site *site)
{
    unsigned node = kinds[kind].is_on_gpu ? 0 : numa_current_node();
    return serve(&(struct request){.kind = kind, .flags = flags, .size = size, .node = node}, out,
                 site);
}

CUresult allocate_array(void *out, uint64_t shape, const struct site *site)
{
    return serve(&(struct request){.kind = MEMORY_ARRAY, .size = shape_size(shape), .shape = shape},
                 out, site);
}

void allocate_note_odd_array(const void *handle, size_t size, uint64_t start,
                             const struct site *site)
{
    const struct account *current = cache_current_account();
    if (current && size)
        track_allocation(
            (struct tracked){.name = (uintptr_t)handle,
                             .size = size,
                             .memory = {.kind = MEMORY_ARRAY, .device = current->memory.device},
                             .nanoseconds = profile_clock() - start},
            site);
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
    CUresult result = allocate_block(MEMORY_DEVICE, 0, out, size, site);
    if (result == CUDA_SUCCESS)
        *out_pitch = pitch;
    return result;
}
