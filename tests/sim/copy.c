/* What a copy waits for, and which thread moves its bytes. */
#include "tests/sim/sim.h"

#include <stdlib.h>
#include <string.h>

/* The real driver's staging buffer takes an upload of this size without waiting for the stream. */
#define BUFFERED_LIMIT (2 * MIB)

static void *row_of(const struct side *side, size_t y, size_t z)
{
    return host_pointer(side->address + z * side->slice_pitch + y * side->pitch);
}

static void move_rows(const struct transfer *transfer)
{
    for (size_t z = 0; z < transfer->depth; z++)
        for (size_t y = 0; y < transfer->height; y++)
            memmove(row_of(&transfer->to, y, z), row_of(&transfer->from, y, z), transfer->width);
}

/* The first argument is a buffer that the job owns, or 0. */
static void run_copy(const struct job *job)
{
    move_rows(&job->transfer);
    free(host_pointer(job->arguments[0]));
}

bool sim_is_copy(const struct job *job)
{
    return job->run == run_copy;
}

/* Pageable memory may fault, and the program's handler may call the driver. */
static void move_in_this_thread(const struct transfer *transfer)
{
    sim_unlock();
    move_rows(transfer);
    sim_lock();
}

static size_t size_of(const struct transfer *transfer)
{
    return transfer->width * transfer->height * transfer->depth;
}

static CUresult upload_through_buffer(struct transfer transfer, CUstream handle)
{
    struct transfer packing = transfer;
    packing.to = (struct side){.address = (uintptr_t)malloc(size_of(&transfer)),
                               .pitch = transfer.width,
                               .slice_pitch = transfer.width * transfer.height};
    move_in_this_thread(&packing);
    transfer.from = packing.to;
    CUresult result = sim_submit(
        handle,
        (struct job){.run = run_copy, .arguments = {packing.to.address}, .transfer = transfer});
    if (result != CUDA_SUCCESS)
        free(host_pointer(packing.to.address));
    return result;
}

static CUresult move_pageable(const struct transfer *transfer, CUstream handle, enum copy_form form)
{
    bool is_buffered = transfer->to.residence == IN_DEVICE && size_of(transfer) <= BUFFERED_LIMIT;
    CUresult result = sim_check_legacy_use(sim_stream(handle));
    if (result == CUDA_SUCCESS && (form == SYNCHRONOUS || !is_buffered))
        result = sim_await_turn(sim_stream(handle));
    if (result != CUDA_SUCCESS)
        return result;
    if (is_buffered)
        return upload_through_buffer(*transfer, handle);
    move_in_this_thread(transfer);
    return CUDA_SUCCESS;
}

static CUresult copy_pageable(const struct transfer *transfer, CUstream handle, enum copy_form form)
{
    CUstream stream = sim_stream(handle);
    stream->copier = pthread_self();
    CUresult result = move_pageable(transfer, handle, form);
    stream->copier = 0;
    sim_wake();
    return result;
}

static CUresult copy_in_stream(const struct transfer *transfer, CUstream handle,
                               enum copy_form form)
{
    bool waits = form == SYNCHRONOUS &&
                 (transfer->to.residence != IN_DEVICE || transfer->from.residence != IN_DEVICE);
    CUresult result = sim_submit(handle, (struct job){.run = run_copy, .transfer = *transfer});
    return result == CUDA_SUCCESS && waits ? sim_await_turn(sim_stream(handle)) : result;
}

CUresult sim_copy(const CUDA_MEMCPY3D *copy, CUstream handle, enum copy_form form)
{
    if (!copy)
        return CUDA_ERROR_INVALID_VALUE;
    if (!copy->WidthInBytes || !copy->Height || !copy->Depth)
        return CUDA_SUCCESS;
    struct transfer transfer;
    CUresult result = sim_plan_copy(copy, &transfer);
    if (result != CUDA_SUCCESS)
        return result;
    CUstream stream = sim_stream(handle);
    sim_await_copiers(stream);
    if (stream->capture && form == SYNCHRONOUS) {
        stream->capture = CU_STREAM_CAPTURE_STATUS_INVALIDATED;
        return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
    }
    bool is_pageable =
        transfer.to.residence == IN_PAGEABLE || transfer.from.residence == IN_PAGEABLE;
    return is_pageable && !stream->capture ? copy_pageable(&transfer, handle, form)
                                           : copy_in_stream(&transfer, handle, form);
}
