#include "interpose/driver/current.h"

#include "base/hints.h"

RARE CUresult current_run_in(CUcontext handle, CUresult (*call)(void *), void *argument)
{
    CUcontext current = NULL;
    CUresult result = driver.cuCtxGetCurrent(&current);
    if (result != CUDA_SUCCESS)
        return result;
    if (current == handle)
        return call(argument);

    result = driver.cuCtxPushCurrent_v2(handle);
    if (result != CUDA_SUCCESS)
        return result;
    result = call(argument);
    driver.cuCtxPopCurrent_v2(&handle);
    return result;
}

/* A release that is still in the driver, or that got round the hook, may have ended it. */
CUresult current_check(context_id id)
{
    context_id now = 0;
    CUresult result = driver.cuCtxGetId(NULL, &now);
    return result == CUDA_SUCCESS && now != id ? CUDA_ERROR_CONTEXT_IS_DESTROYED : result;
}

int current_device_attribute(CUdevice_attribute attribute)
{
    CUdevice device = 0;
    int value = 0;
    if (driver.cuCtxGetDevice(&device) == CUDA_SUCCESS)
        driver.cuDeviceGetAttribute(&value, attribute, device);
    return value;
}
