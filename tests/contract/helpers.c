#include "tests/contract/contract.h"

#include <stdlib.h>

const struct shape shapes[SHAPE_COUNT] = {
    {ON_DEVICE, 1000},
    {ON_DEVICE, 3 * MIB + 1},
    {ON_HOST, 1000},
    {ON_HOST, 3 * MIB + 1},
};

void warm_up(void)
{
    FOR_EACH_SHAPE (shape)
        OK(try_free(shape->kind, allocate(shape->kind, shape->size)));
}

CUdeviceptr allocate_recycled(const struct shape *shape)
{
    OK(try_free(shape->kind, allocate(shape->kind, shape->size / 2 * 3)));
    return allocate(shape->kind, shape->size);
}

bool is_known(CUdeviceptr address)
{
    unsigned type = 0;
    return cu.PointerGetAttribute(&type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, address) == CUDA_SUCCESS;
}

CUcontext owner_of(CUdeviceptr address)
{
    CUcontext context = NULL;
    OK(cu.PointerGetAttribute(&context, CU_POINTER_ATTRIBUTE_CONTEXT, address));
    return context;
}

CUcontext create_context(CUdevice device)
{
    CUcontext context = NULL;
    OK(cu.CtxCreate(&context, 0, device));
    return context;
}

CUgreenCtx use_green_context(void)
{
    CUdevResource resource;
    CUdevResourceDesc description = NULL;
    CUgreenCtx green = NULL;
    CUcontext context = NULL;
    OK(cu.DeviceGetDevResource(0, &resource, CU_DEV_RESOURCE_TYPE_SM));
    OK(cu.DevResourceGenerateDesc(&description, &resource, 1));
    OK(cu.GreenCtxCreate(&green, description, 0, CU_GREEN_CTX_DEFAULT_STREAM));
    OK(cu.CtxFromGreenCtx(&context, green));
    OK(cu.CtxSetCurrent(context));
    return green;
}

void *free_device_block(void *block)
{
    OK(cu.MemFree((uintptr_t)block));
    return NULL;
}

void skip_without_second_device(void)
{
    int count = 0;
    OK(cu.DeviceGetCount(&count));
    if (count < 2)
        exit(EXIT_SKIPPED);
}
