#include "interpose/allocator/query.h"

#include "interpose/reclaim/oom.h"
#include "interpose/state/closing.h"
#include "report/io/log.h"
#include "report/io/text.h"

#include <inttypes.h>
#include <string.h>

/* Far above the driver's buffer IDs, which count up from 1. */
#define OWN_BUFFER_IDS ((uint64_t)1 << 62)

uint64_t query_target(uint64_t address, enum purpose purpose)
{
    return view_of(address, purpose).target;
}

static enum purpose purpose_of(const CUpointer_attribute *attributes, unsigned count)
{
    for (unsigned i = 0; attributes && i < count; i++)
        if (attributes[i] == CU_POINTER_ATTRIBUTE_BUFFER_ID ||
            attributes[i] == CU_POINTER_ATTRIBUTE_MEMORY_BLOCK_ID ||
            attributes[i] == CU_POINTER_ATTRIBUTE_P2P_TOKENS)
            return IDENTIFY;
    return LOOK;
}

static void store(void *data, uint64_t value)
{
    memcpy(data, &value, sizeof value);
}

static void correct_live(const struct view *view, CUpointer_attribute attribute, void *data)
{
    if (attribute == CU_POINTER_ATTRIBUTE_RANGE_START_ADDR)
        store(data, view->base);
    else if (attribute == CU_POINTER_ATTRIBUTE_RANGE_SIZE)
        store(data, view->size);
    else if (attribute == CU_POINTER_ATTRIBUTE_BUFFER_ID && view->carved)
        store(data, OWN_BUFFER_IDS | view->serial);
    else if (attribute == CU_POINTER_ATTRIBUTE_SYNC_MEMOPS && view->has_own_memops)
        *(unsigned char *)data = view->syncs_memops; /* suits a boolean of any width */
}

static void correct(const struct view *view, uint64_t address, CUpointer_attribute attribute,
                    void *data)
{
    if (!data)
        return;
    if (view->live)
        correct_live(view, attribute, data);
    else if (view->target != address && attribute == CU_POINTER_ATTRIBUTE_HOST_POINTER)
        store(data, address); /* the driver echoes a pointer that it does not know */
}

CUresult query_attribute(void *data, CUpointer_attribute attribute, CUdeviceptr address)
{
    struct view view = view_of(address, purpose_of(&attribute, 1));
    CUresult result = driver.cuPointerGetAttribute(data, attribute, view.target);
    if (result == CUDA_SUCCESS)
        correct(&view, address, attribute, data);
    return result;
}

CUresult query_attributes(unsigned count, CUpointer_attribute *attributes, void **data,
                          CUdeviceptr address)
{
    struct view view = view_of(address, purpose_of(attributes, count));
    CUresult result = driver.cuPointerGetAttributes(count, attributes, data, view.target);
    for (unsigned i = 0; result == CUDA_SUCCESS && attributes && data && i < count; i++)
        correct(&view, address, attributes[i], data[i]);
    return result;
}

CUresult query_set_attribute(const void *value, CUpointer_attribute attribute, CUdeviceptr address)
{
    struct view view = view_of(address, IDENTIFY);
    if (!view.live || !value || attribute != CU_POINTER_ATTRIBUTE_SYNC_MEMOPS)
        return driver.cuPointerSetAttribute(value, attribute, view.target);

    /* On a shared segment it stays on: a neighbour may need it, and it only adds waiting. */
    bool on = *(const unsigned char *)value != 0;
    CUresult result =
        on || !view.carved ? driver.cuPointerSetAttribute(value, attribute, address) : CUDA_SUCCESS;
    if (result == CUDA_SUCCESS)
        view_note_sync_memops(address, on);
    return result;
}

CUresult query_range(CUdeviceptr *base, size_t *size, CUdeviceptr address)
{
    struct view view = view_of(address, LOOK);
    CUresult result = driver.cuMemGetAddressRange_v2(base, size, view.target);
    if (result == CUDA_SUCCESS && view.live && base)
        *base = view.base;
    if (result == CUDA_SUCCESS && view.live && size)
        *size = view.size;
    return result;
}

CUresult query_host_flags(unsigned *flags, void *pointer)
{
    struct view view = view_of((uintptr_t)pointer, LOOK);
    CUresult result = driver.cuMemHostGetFlags(flags, host_pointer(view.target));
    if (result == CUDA_SUCCESS && view.is_registered)
        *flags = view.flags | CU_MEMHOSTALLOC_DEVICEMAP;
    return result;
}

/* The driver would hand out the segment, and an importer would take its start for the block. */
static CUresult refuse_export(const struct view *view)
{
    static atomic_bool warned;
    const char *variables = kinds[view->account->memory.kind].variables;
    if (!atomic_exchange(&warned, true))
        log_warning("cudaIpcGetMemHandle(%#" PRIx64
                    ") is refused: %s_%s made this block of %s part "
                    "of a larger allocation; unset it, or set %s_MAX_SIZE below the size of the "
                    "blocks to export",
                    view->base, variables, view->account->arena ? "ARENA" : "SPLIT",
                    text_size(view->size).chars, variables);
    return CUDA_ERROR_INVALID_VALUE;
}

CUresult query_ipc_handle(CUipcMemHandle *handle, CUdeviceptr address)
{
    struct view view = view_of(address, EXPORT_BY_IPC);
    if (view.carved && kinds[view.account->memory.kind].has_ipc)
        return refuse_export(&view);
    return RETRY_ON_OOM(driver.cuIpcGetMemHandle(handle, view.target));
}

bool query_is_registered_by_pool(uint64_t address)
{
    if (!settings.pinned.huge_pages || !state_lock_if_safe())
        return false;
    const struct block *block = closing_await_block(address);
    bool is_registered = block && block->segment->origin == ORIGIN_HUGE_PAGES;
    state_unlock();
    return is_registered;
}
