/* What the driver says of a GPU. No context is needed. */
#pragma once

#include "interpose/driver/driver.h"

/*
 * A GPU's UUID is the same in every process, whatever CUDA_VISIBLE_DEVICES says. Zero if there is
 * no telling.
 */
static inline CUuuid gpu_uuid(CUdevice device)
{
    CUuuid uuid = {0};
    return driver.cuDeviceGetUuid_v2(&uuid, device) == CUDA_SUCCESS ? uuid : (CUuuid){0};
}

/* Whether the GPU's memory is the host's, as on a Jetson. */
static inline bool gpu_is_integrated(CUdevice device)
{
    int value = 0;
    driver.cuDeviceGetAttribute(&value, CU_DEVICE_ATTRIBUTE_INTEGRATED, device);
    return value;
}
