/* The other process of an IPC case. It reads its orders from stdin. */
#include "tests/contract/contract.h"

#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

struct orders {
    CUipcMemHandle handle;
    size_t size;
};

void import_elsewhere(const CUipcMemHandle *handle, size_t size)
{
    struct orders orders = {.handle = *handle, .size = size};
    int ends[2];
    OK(pipe(ends));
    CHECK_EQUAL(write(ends[1], &orders, sizeof orders), sizeof orders);
    CHECK_EQUAL(dup2(ends[0], STDIN_FILENO), STDIN_FILENO);
    close(ends[0]);
    close(ends[1]);

    OK(unsetenv("LD_PRELOAD"));
    char name[] = "contract";
    char flag[] = "--import";
    pid_t child = 0;
    int status = 0;
    OK(posix_spawn(&child, "/proc/self/exe", NULL, NULL, (char *[]){name, flag, NULL}, environ));
    CHECK_EQUAL(waitpid(child, &status, 0), child);
    OK(status);
}

int importer_main(void)
{
    struct orders orders;
    CHECK_EQUAL(read(STDIN_FILENO, &orders, sizeof orders), sizeof orders);
    CUdeviceptr address = 0;
    OK(cu.IpcOpenMemHandle(&address, orders.handle, CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS));
    CHECK(holds_only(address, EXPORTED_BYTE, orders.size, NULL));

    unsigned char *reply = malloc(orders.size);
    CHECK(reply);
    memset(reply, IMPORTER_BYTE, orders.size);
    OK(cu.MemcpyAsync(address, (uintptr_t)reply, orders.size, NULL));
    OK(cu.CtxSynchronize());
    free(reply);
    return 0;
}
