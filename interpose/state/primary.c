#include "interpose/state/primary.h"

#include "interpose/state/process_entry.h"

static struct primary {
    CUcontext handle;    /* NULL until it is known; a reset does not change it */
    unsigned references; /* those taken through the hooks */
} primaries[DEVICE_LIMIT] GUARDED;
RESET_IN_CHILD(primaries);

static bool is_tracked(CUdevice device)
{
    return device >= 0 && device < DEVICE_LIMIT;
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
    if (!is_tracked(device) || !state_lock_if_safe())
        return NULL;
    CUcontext handle = primaries[device].handle;
    state_unlock();
    unsigned flags = 0;
    int is_active = 0;
    if (!handle)
        driver.cuDevicePrimaryCtxGetState(device, &flags, &is_active);
    return is_active ? primary_ask_for_handle(device) : handle;
}

bool primary_is_retained(CUdevice device)
{
    return primaries[device].references > 0;
}

bool primary_loses_last_reference(CUdevice device)
{
    if (!is_tracked(device) || !state_lock_if_safe())
        return true;
    struct primary *primary = &primaries[device];
    primary->references -= primary->references > 0;
    bool is_last = primary->references == 0;
    state_unlock();
    return is_last;
}

CUresult primary_note_reference(CUresult result, CUdevice device, const CUcontext *handle)
{
    if (result == CUDA_SUCCESS && is_tracked(device) && state_lock_if_safe()) {
        struct primary *primary = &primaries[device];
        primary->handle = handle ? *handle : primary->handle;
        primary->references++;
        state_unlock();
        process_entry_add_gpu(device);
    }
    return result;
}
