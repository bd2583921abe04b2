/*
 * Does what its arguments say, so that a shell test can check the library's output.
 *
 *   device:SIZE pinned:SIZE                allocate, and fill with ones
 *   zeroed-device:SIZE zeroed-pinned:SIZE  allocate, check for zeros, and fill with ones
 *   free                                   free every block, oldest first
 *   refused-free                           free every block, expecting each first attempt to fail
 *   await:PATH                             wait until the file exists
 *   managed:SIZE  async:SIZE  virtual:SIZE  allocate, and never free
 *   pair-managed:SIZE  pair-async:SIZE     allocate, free and synchronise
 *   pair-array:WIDTH                       the same for a 2D array of 1 Mi floats
 *   pair-registered:SIZE                   register host memory, and unregister it
 *   load:LIBRARY  gpu:N  reset  sleep:MS  cd:PATH  file-limit:SIZE  raise:SIGNAL  exit:STATUS
 *   refused-array                          expect the creation of an array to run out of memory
 *   exec                                   start again, with the steps that follow
 *   reuse-descriptors:PATH                 put that file on every descriptor from 3 to 999
 *   next-descriptor                        print the number that a new file gets
 *   query                                  ask for the free memory
 *   misuse  _exit
 */
#include "config/parse.h"
#include "tests/support/gpu.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

static struct {
    enum kind kind;
    CUdeviceptr address;
} blocks[1024];
static size_t block_count;

static size_t number(const char *text)
{
    struct amount amount;
    CHECK(!parse_amount(text, &amount));
    return amount.bytes;
}

static void add(enum kind kind, size_t size, bool zeroed)
{
    CUstream stream = gpu_stream();
    CUdeviceptr address = allocate(kind, size);
    CHECK(!zeroed || holds_only(address, 0, size, stream));
    fill(address, 1, size < 8 * MIB ? size : 8 * MIB, stream);
    OK(cu.StreamDestroy(stream));
    blocks[block_count].kind = kind;
    blocks[block_count++].address = address;
}

static void free_all(bool refused_once)
{
    for (size_t i = 0; i < block_count; i++) {
        if (refused_once)
            CHECK(try_free(blocks[i].kind, blocks[i].address) != CUDA_SUCCESS);
        OK(try_free(blocks[i].kind, blocks[i].address));
    }
    block_count = 0;
}

static void await_file(const char *path)
{
    for (int i = 0; access(path, F_OK) != 0; i++) {
        CHECK(i < 20000);
        usleep(1000);
    }
}

static void expect_no_array(void)
{
    CUarray array = NULL;
    CHECK_EQUAL(cu.ArrayCreate(&array, &(CUDA_ARRAY_DESCRIPTOR){.Width = 64,
                                                                .Height = 64,
                                                                .Format = CU_AD_FORMAT_FLOAT,
                                                                .NumChannels = 1}),
                CUDA_ERROR_OUT_OF_MEMORY);
}

static void reuse_descriptors(const char *path)
{
    int file = open(path, O_WRONLY | O_CREAT, S_IRWXU);
    for (int number = STDERR_FILENO + 1; number < 1000; number++)
        CHECK(dup2(file, number) == number);
}

static CUdeviceptr add_other(const char *kind, size_t size)
{
    CUdeviceptr address = 0;
    CUmemAllocationProp properties = {.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                      .location.type = CU_MEM_LOCATION_TYPE_DEVICE};
    if (strcmp(kind, "managed") == 0)
        OK(cu.MemAllocManaged(&address, size, CU_MEM_ATTACH_GLOBAL));
    else if (strcmp(kind, "async") == 0)
        OK(cu.MemAllocAsync(&address, size, NULL));
    else
        OK(cu.MemCreate(&address, size, &properties, 0));
    return address;
}

static void register_briefly(size_t size)
{
    void *memory = aligned_alloc((size_t)getpagesize(), size);
    OK(cu.MemHostRegister(memory, size, 0) || cu.MemHostUnregister(memory));
    free(memory);
}

static void make_pair(const char *kind, size_t size)
{
    CUarray array = NULL;
    CUDA_ARRAY_DESCRIPTOR descriptor = {
        .Width = size, .Height = MIB / size, .Format = CU_AD_FORMAT_FLOAT, .NumChannels = 1};
    if (strcmp(kind, "array") == 0)
        OK(cu.ArrayCreate(&array, &descriptor) || cu.ArrayDestroy(array));
    else if (strcmp(kind, "registered") == 0)
        register_briefly(size);
    else if (strcmp(kind, "async") == 0)
        OK(cu.MemFreeAsync(add_other(kind, size), NULL) || cu.CtxSynchronize());
    else
        OK(cu.MemFree(add_other(kind, size)));
}

static void step(const char *name, const char *value)
{
    if (strstr(name, "device") || strstr(name, "pinned"))
        add(strstr(name, "device") ? ON_DEVICE : ON_HOST, number(value), strstr(name, "zeroed"));
    else if (parse_word(name, "managed|async|virtual") >= 0)
        add_other(name, number(value));
    else if (strncmp(name, "pair-", strlen("pair-")) == 0)
        make_pair(name + strlen("pair-"), number(value));
    else if (strcmp(name, "load") == 0)
        CHECK(dlopen(value, RTLD_NOW));
    else if (strstr(name, "free"))
        free_all(strstr(name, "refused"));
    else if (strcmp(name, "gpu") == 0)
        gpu_use((int)number(value));
    else if (strcmp(name, "reset") == 0)
        OK(cu.DevicePrimaryCtxReset(0));
    else if (strcmp(name, "query") == 0)
        OK(cu.MemGetInfo(&(size_t){0}, &(size_t){0}));
    else if (strcmp(name, "sleep") == 0)
        usleep((useconds_t)number(value) * 1000);
    else if (strcmp(name, "await") == 0)
        await_file(value);
    else if (strcmp(name, "raise") == 0)
        OK(raise((int)number(value)));
    else if (strcmp(name, "file-limit") == 0)
        OK(setrlimit(RLIMIT_FSIZE,
                     &(struct rlimit){.rlim_cur = number(value), .rlim_max = number(value)}));
    else if (strcmp(name, "cd") == 0)
        OK(chdir(value));
    else if (strcmp(name, "reuse-descriptors") == 0)
        reuse_descriptors(value);
    else if (strcmp(name, "refused-array") == 0)
        expect_no_array();
    else if (strcmp(name, "next-descriptor") == 0)
        printf("%d\n", dup(STDERR_FILENO));
    else if (strcmp(name, "misuse") == 0)
        CHECK(cu.MemFree(1) != CUDA_SUCCESS);
    else if (strcmp(name, "_exit") == 0)
        _exit(0);
    else if (strcmp(name, "exit") == 0)
        exit((int)number(value));
    else
        check_fail(0, 1, name, __FILE__, __LINE__);
}

int main(int argc, char **argv)
{
    CHECK(gpu_load());
    gpu_use(0);
    for (int i = 1; i < argc; i++) {
        if (strcmp(argv[i], "exec") == 0)
            OK(execv("/proc/self/exe", argv + i));
        char *value = argv[i];
        const char *name = strsep(&value, ":");
        step(name, value ? value : "");
    }
    return 0;
}
