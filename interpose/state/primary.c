#include "interpose/state/primary.h"

#include "interpose/state/process_entry.h"

/* Takes the lock, unless it returns NULL. */
static struct primary *enter(CUdevice device)
{
    return device >= 0 && device < DEVICE_LIMIT && state_enter() ? &state.primaries[device] : NULL;
}

CUcontext primary_ask_for_handle(CUdevice device)
{
    CUcontext handle = NULL;
    if (driver.cuDevicePrimaryCtxRetain(&handle, device) != CUDA_SUCCESS)
        return NULL;
    driver.cuDevicePrimaryCtxRelease_v2(device);
    return handle;
}

CUcontext primary_handle(CUdevice device)
{
    const struct primary *primary = enter(device);
    if (!primary)
        return NULL;
    CUcontext handle = primary->handle;
    state_unlock();
    unsigned flags = 0;
    int is_active = 0;
    if (!handle)
        driver.cuDevicePrimaryCtxGetState(device, &flags, &is_active);
    return is_active ? primary_ask_for_handle(device) : handle;
}

bool primary_loses_last_reference(CUdevice device)
{
    struct primary *primary = enter(device);
    if (!primary)
        return true;
    primary->references -= primary->references > 0;
    bool is_last = primary->references == 0;
    state_unlock();
    return is_last;
}

CUresult primary_note_reference(CUresult result, CUdevice device, const CUcontext *handle)
{
    struct primary *primary = result == CUDA_SUCCESS ? enter(device) : NULL;
    if (primary) {
        primary->handle = handle ? *handle : primary->handle;
        primary->references++;
        state_unlock();
        process_entry_add_gpu(device);
    }
    return result;
}
