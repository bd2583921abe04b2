/* A new pinned block has nothing on its pages of what an earlier one had. */
#include "tests/contract/contract.h"

#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static void check_next_owner_is_unaffected(size_t size, int (*set)(void *, size_t, int), int state)
{
    CUdeviceptr block = allocate(ON_HOST, size);
    OK(set(host_pointer(block), size, state));
    OK(try_free(ON_HOST, block));

    block = allocate(ON_HOST, size);
    volatile char *bytes = host_pointer(block);
    bytes[0] = bytes[size - 1] = 7;
    int status = 0;
    pid_t child = fork();
    if (child == 0)
        _exit(bytes[0] != 7 || bytes[size - 1] != 7);
    CHECK_EQUAL(waitpid(child, &status, 0), child);
    OK(status);
}

CASE(no_protection_reaches_the_next_owner_of_pinned_memory)
{
    for (size_t size = 2 * MIB; size <= 32 * MIB; size *= 4)
        check_next_owner_is_unaffected(size, mprotect, PROT_READ);
}

CASE(no_fork_advice_reaches_the_next_owner_of_pinned_memory)
{
    for (size_t size = 2 * MIB; size <= 32 * MIB; size *= 4)
        check_next_owner_is_unaffected(size, madvise, MADV_DONTFORK);
}

/* O_DIRECT needs buffers that start on a page. */
CASE(pinned_blocks_of_whole_pages_start_on_pages)
{
    size_t page = (size_t)getpagesize();
    for (size_t pages = 1; pages <= 4; pages++)
        CHECK_EQUAL(allocate(ON_HOST, pages * page) % page, 0);
}
