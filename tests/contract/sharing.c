/* What a program, or a library inside it, can learn about a block. */
#include "tests/contract/contract.h"

#include <string.h>

static uint64_t attribute_of(CUdeviceptr address, CUpointer_attribute attribute)
{
    uint64_t value = 0;
    OK(cu.PointerGetAttribute(&value, attribute, address));
    return value;
}

CASE(ipc_works_with_an_importer_that_has_no_pool)
{
    for (const struct shape *shape = shapes; shape->kind == ON_DEVICE; shape++) {
        CUdeviceptr neighbour = allocate(ON_DEVICE, shape->size);
        CUdeviceptr block = allocate_recycled(shape);
        fill(neighbour, 0, shape->size, NULL);
        fill(block, EXPORTED_BYTE, shape->size, NULL);
        CUipcMemHandle handle;
        OK(cu.IpcGetMemHandle(&handle, block + 512));
        import_elsewhere(&handle, shape->size);
        CHECK(holds_only(block, IMPORTER_BYTE, shape->size, NULL));
        CHECK(holds_only(neighbour, 0, shape->size, NULL));
        OK(cu.MemFree(block));
    }
}

CASE(a_reused_address_has_a_new_ipc_handle)
{
    FOR_EACH_SHAPE (shape) {
        CUipcMemHandle handles[2];
        memset(handles, 0, sizeof handles);
        for (int i = 0; i < 2; i++) {
            CUdeviceptr block = allocate(shape->kind, shape->size);
            CHECK_EQUAL(cu.IpcGetMemHandle(&handles[i], block),
                        shape->kind == ON_DEVICE ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE);
            OK(try_free(shape->kind, block));
        }
        CHECK(shape->kind == ON_HOST || memcmp(&handles[0], &handles[1], sizeof *handles) != 0);
    }
}

CASE(each_allocation_has_its_own_buffer_id)
{
    CUpointer_attribute attribute = CU_POINTER_ATTRIBUTE_BUFFER_ID;
    FOR_EACH_SHAPE (shape) {
        CUdeviceptr neighbour = allocate(shape->kind, shape->size);
        uint64_t ids[4] = {attribute_of(neighbour, attribute)};
        for (int i = 1; i < 4; i++) {
            CUdeviceptr block = allocate(shape->kind, shape->size);
            if (i == 1)
                OK(cu.PointerGetAttributes(1, &attribute, (void *[]){&ids[i]}, block));
            else
                ids[i] = attribute_of(block + 600, attribute);
            for (int earlier = 0; earlier < i; earlier++)
                CHECK(ids[i] != ids[earlier]);
            OK(try_free(shape->kind, block));
        }
        CHECK_EQUAL(attribute_of(neighbour + 600, attribute), ids[0]);
    }
}

static void check_range(CUdeviceptr inside, CUdeviceptr block, size_t size)
{
    CUpointer_attribute attributes[] = {CU_POINTER_ATTRIBUTE_RANGE_START_ADDR,
                                        CU_POINTER_ATTRIBUTE_RANGE_SIZE};
    CUdeviceptr bases[2] = {0};
    size_t sizes[2] = {0};
    OK(cu.MemGetAddressRange(&bases[0], &sizes[0], inside));
    OK(cu.PointerGetAttributes(2, attributes, (void *[]){&bases[1], &sizes[1]}, inside));
    CHECK(bases[0] == block && bases[1] == block && attribute_of(inside, attributes[0]) == block);
    CHECK(sizes[0] == size && sizes[1] == size && attribute_of(inside, attributes[1]) == size);
}

CASE(ranges_are_the_size_asked_for)
{
    FOR_EACH_SHAPE (shape) {
        allocate(shape->kind, shape->size);
        CUdeviceptr block = allocate_recycled(shape);
        check_range(block, block, shape->size);
        check_range(block + shape->size - 1, block, shape->size);
        CHECK(!is_known(block + shape->size));
    }
}

CASE(a_freed_pointer_is_unknown)
{
    FOR_EACH_SHAPE (shape) {
        CUdeviceptr block = allocate_recycled(shape);
        OK(try_free(shape->kind, block));

        CUdeviceptr base = 0;
        CUipcMemHandle handle;
        unsigned word = 1;
        CHECK(!is_known(block) && !is_known(block + 600));
        CHECK_EQUAL(cu.MemGetAddressRange(&base, NULL, block), CUDA_ERROR_NOT_FOUND);
        CHECK_EQUAL(cu.IpcGetMemHandle(&handle, block), CUDA_ERROR_INVALID_VALUE);
        CHECK_EQUAL(cu.MemHostGetFlags(&word, host_pointer(block)), CUDA_ERROR_INVALID_VALUE);
        CHECK_EQUAL(cu.MemHostGetDevicePointer(&base, host_pointer(block), 0),
                    CUDA_ERROR_INVALID_VALUE);
        CHECK_EQUAL(cu.PointerSetAttribute(&word, CU_POINTER_ATTRIBUTE_SYNC_MEMOPS, block),
                    CUDA_ERROR_INVALID_VALUE);

        CUpointer_attribute attributes[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
                                            CU_POINTER_ATTRIBUTE_HOST_POINTER,
                                            CU_POINTER_ATTRIBUTE_DEVICE_POINTER};
        CUdeviceptr on_device = 1;
        OK(cu.PointerGetAttributes(3, attributes, (void *[]){&word, &base, &on_device}, block));
        CHECK(word == 0 && base == block && on_device == 0);
    }
}

CASE(a_set_attribute_stays_with_its_block)
{
    CUpointer_attribute attribute = CU_POINTER_ATTRIBUTE_SYNC_MEMOPS;
    FOR_EACH_SHAPE (shape) {
        CUdeviceptr neighbour = allocate(shape->kind, shape->size);
        CUdeviceptr block = allocate_recycled(shape);
        uint64_t standard = attribute_of(neighbour, attribute);
        for (unsigned round = 1; round <= 3; round++) {
            unsigned value = round % 2 != standard;
            OK(cu.PointerSetAttribute(&value, attribute, block));
            CHECK_EQUAL(attribute_of(block, attribute), value);
            CHECK_EQUAL(attribute_of(neighbour, attribute), standard);
        }
        OK(try_free(shape->kind, block));
        CHECK_EQUAL(attribute_of(allocate(shape->kind, shape->size), attribute), standard);
    }
}

CASE(null_outputs)
{
    CUpointer_attribute attribute = CU_POINTER_ATTRIBUTE_RANGE_SIZE;
    FOR_EACH_SHAPE (shape) {
        CUdeviceptr block = allocate_recycled(shape);
        OK(cu.MemGetAddressRange(NULL, NULL, block));
        CHECK_EQUAL(cu.PointerGetAttribute(NULL, attribute, block), CUDA_ERROR_INVALID_VALUE);
        CHECK_EQUAL(cu.PointerGetAttributes(1, &attribute, NULL, block), CUDA_ERROR_INVALID_VALUE);
        CHECK_EQUAL(cu.PointerGetAttributes(1, NULL, (void *[]){&block}, block),
                    CUDA_ERROR_INVALID_VALUE);
    }
    size_t bytes = 0;
    OK(cu.MemGetInfo(NULL, NULL));
    OK(cu.MemGetInfo(&bytes, NULL));
    OK(cu.MemGetInfo(NULL, &bytes));
}
