#include "report/stacks/probe.h"

#include <errno.h>
#include <linux/futex.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/*
 * A wait that has already timed out only reads its word. No seccomp filter of a program with
 * threads forbids futex(). The value is an unlikely one, so that the wait takes nobody's wake-up.
 */
static bool kernel_can_read(uintptr_t page)
{
    int saved_errno = errno;
    long result = syscall(SYS_futex, page, FUTEX_WAIT_PRIVATE, 0x6b3d91c7, &(struct timespec){0});
    bool has_read = result == 0 || errno == EAGAIN || errno == ETIMEDOUT || errno == EINTR;
    errno = saved_errno;
    return has_read;
}

bool probe_is_readable(struct probe *probe, uintptr_t start, size_t size)
{
    if (start < PROBE_PAGE || start + size < start)
        return false;
    for (uintptr_t page = start / PROBE_PAGE; page <= (start + size - 1) / PROBE_PAGE; page++) {
        uintptr_t *known = &probe->pages[page % (sizeof probe->pages / sizeof *probe->pages)];
        if (*known != page && !kernel_can_read(page * PROBE_PAGE))
            return false;
        *known = page;
    }
    return true;
}

bool probe_copy(void *copy, uintptr_t start, size_t size)
{
    const struct {
        uintptr_t start;
        size_t size;
    } to = {.start = (uintptr_t)copy, .size = size}, from = {.start = start, .size = size};
    /* The process's ID would name the main thread, which may have ended. */
    long copied = syscall(SYS_process_vm_readv, syscall(SYS_gettid), &to, 1L, &from, 1L, 0L);
    if (copied >= 0 || errno == EFAULT)
        return copied == (long)size;

    /* Some sandboxes refuse that call. */
    if (!probe_is_readable(&(struct probe){0}, start, size))
        return false;
    memcpy(copy, (const void *)start, size); // NOLINT(performance-no-int-to-ptr)
    return true;
}
