/* Large pinned blocks, and registered memory. */
#include "tests/contract/contract.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

/* Several threads' worth, and no whole number of pages. */
#define LARGE (70 * MIB + 1)

static char *map(size_t size, int protection)
{
    char *start = mmap(NULL, size, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(start != MAP_FAILED);
    return start;
}

CASE(a_large_pinned_block_is_one_allocation)
{
    for (unsigned flags = 0; flags < 8; flags++) {
        char *start = NULL;
        unsigned read_back = 0;
        CUdeviceptr base = 0;
        size_t size = 0;
        OK(cu.MemHostAlloc((void **)&start, LARGE, flags));
        char *last = start + LARGE - 1;
        OK(cu.MemHostGetFlags(&read_back, last));
        CHECK_EQUAL(read_back, flags | CU_MEMHOSTALLOC_DEVICEMAP);
        OK(cu.MemGetAddressRange(&base, &size, (uintptr_t)last));
        CHECK(base == (uintptr_t)start && size == LARGE);
        OK(cu.MemHostGetDevicePointer(&base, last, 0));
        CHECK_EQUAL(base, last);
        OK(cu.MemFreeHost(start));
    }
}

CASE(a_large_pinned_block_cannot_be_registered_or_unregistered)
{
    CUdeviceptr block = allocate(ON_HOST, 9 * MIB);
    CHECK_EQUAL(cu.MemHostRegister(host_pointer(block), MIB, 0), CUDA_ERROR_INVALID_VALUE);
    CHECK_EQUAL(cu.MemHostUnregister(host_pointer(block)), CUDA_ERROR_INVALID_VALUE);
    fill(block, 1, 9 * MIB, NULL);
    OK(try_free(ON_HOST, block));
}

CASE(a_large_pinned_block_serves_another_contexts_kernel)
{
    CUdeviceptr block = allocate(ON_HOST, LARGE);
    uint32_t *words = memset(host_pointer(block), 0, LARGE);
    create_context(0);
    OK(kernel_launch(kernel_load("increment"), block + 16 * MIB - 8, 4, NULL));
    OK(cu.CtxSynchronize());
    CHECK(words[4 * MIB - 1] == 1 && words[4 * MIB] == 1 && words[4 * MIB + 2] == 0);
}

CASE(a_large_pinned_block_is_shared_with_a_child_both_ways)
{
    int go[2];
    char byte = 0;
    int status = 0;
    OK(pipe(go));
    CUdeviceptr block = allocate(ON_HOST, LARGE);
    char *bytes = host_pointer(block);
    pid_t child = fork();
    if (child == 0) {
        bool sees = read(go[0], &byte, 1) == 1 && bytes[0] == 1 && bytes[LARGE - 1] == 1;
        memset(bytes, 2, LARGE);
        _exit(!sees);
    }
    fill(block, 1, LARGE, NULL);
    CHECK_EQUAL(write(go[1], &byte, 1), 1);
    CHECK_EQUAL(waitpid(child, &status, 0), child);
    OK(status);
    CUdeviceptr copy = allocate(ON_DEVICE, LARGE);
    OK(cu.MemcpyAsync(copy, block, LARGE, NULL));
    CHECK(holds_only(copy, 2, LARGE, NULL));
}

CASE(registering_keeps_the_contents)
{
    char *start = map(LARGE + 100, PROT_READ | PROT_WRITE) + 100;
    start[0] = start[LARGE - 1] = start[20 * MIB] = 7;
    OK(cu.MemHostRegister(start, LARGE, 0));
    CHECK_EQUAL(cu.MemHostRegister(start, LARGE, 0), CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED);
    CHECK(start[0] == 7 && start[LARGE - 1] == 7 && start[20 * MIB] == 7);
    CHECK(holds_only((uintptr_t)start + 1, 0, 20 * MIB - 1, NULL));
    CHECK_EQUAL(cu.MemFreeHost(start), CUDA_ERROR_INVALID_VALUE);
    OK(cu.MemHostUnregister(start));
    CHECK(!is_known((uintptr_t)start));
}

CASE(registered_shared_memory_keeps_its_contents_and_stays_shared)
{
    int file = memfd_create("shared", 0);
    OK(ftruncate(file, LARGE + MIB));
    char *start = mmap(NULL, LARGE, PROT_READ | PROT_WRITE, MAP_SHARED, file, MIB);
    char *other = mmap(NULL, LARGE, PROT_READ | PROT_WRITE, MAP_SHARED, file, MIB);
    other[0] = other[LARGE - 1] = other[20 * MIB] = 7;
    OK(cu.MemHostRegister(start, LARGE, 0));
    CHECK(start[0] == 7 && start[LARGE - 1] == 7 && start[20 * MIB] == 7);
    CHECK(holds_only((uintptr_t)start + 1, 0, 20 * MIB - 1, NULL));
    CUdeviceptr copy = allocate(ON_DEVICE, LARGE);
    memset(other, 3, LARGE);
    OK(cu.MemcpyAsync(copy, (uintptr_t)start, LARGE, NULL));
    CHECK(holds_only(copy, 3, LARGE, NULL));
    OK(cu.MemHostUnregister(start));
}

CASE(a_registration_does_not_outlive_its_pages)
{
    char *start = map(LARGE, PROT_READ | PROT_WRITE);
    CUdeviceptr copy = allocate(ON_DEVICE, LARGE);
    for (unsigned char round = 1; round <= 2; round++) {
        CHECK_EQUAL(mmap(start, LARGE, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0),
                    start);
        OK(cu.MemHostRegister(start, LARGE, 0));
        memset(start, round, LARGE);
        OK(cu.MemcpyAsync(copy, (uintptr_t)start, LARGE, NULL));
        CHECK(holds_only(copy, round, LARGE, NULL));
        OK(cu.MemHostUnregister(start));
    }
}
