#include "interpose/driver/page_state.h"

#include "interpose/driver/cuda_api.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

static uint64_t page_at_or_after(uint64_t address)
{
    return roundup(address, (uint64_t)getpagesize());
}

bool page_state_could_be_set(uint64_t address, size_t size)
{
    return page_at_or_after(address) + (uint64_t)getpagesize() <= address + size;
}

void page_state_reset(uint64_t address, size_t size)
{
    int saved_errno = errno;
    uint64_t start = page_at_or_after(address);
    size_t length = (address + size - start) / (size_t)getpagesize() * (size_t)getpagesize();
    mprotect(host_pointer(start), length, PROT_READ | PROT_WRITE);
    madvise(host_pointer(start), length, MADV_DOFORK);
    errno = saved_errno;
}
