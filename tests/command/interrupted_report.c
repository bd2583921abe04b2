/* Exits from a signal handler on top of a report, and leaves a device block for the exit to check.
 */
#include "tests/support/gpu.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static void end(int number)
{
    (void)number;
    exit(0); // NOLINT(bugprone-signal-handler,cert-sig30-c,cert-msc54-cpp): as programs do
}

/* A stuck call of the simulated driver then spins, as the real driver's does. */
int pause(void)
{
    return 0;
}

/* The library opens this file to name a report's frames. */
int open(const char *path, int flags, ...)
{
    if (strcmp(path, "/proc/self/exe") == 0)
        raise(SIGINT);
    return (int)syscall(SYS_openat, AT_FDCWD, path, flags, 0600);
}

int main(void)
{
    CHECK(gpu_load());
    gpu_use(0);
    signal(SIGINT, end);
    allocate(ON_DEVICE, 1024);
    CUdeviceptr pinned = allocate(ON_HOST, 1000);
    ((char *)host_pointer(pinned))[1010] = 0;
    try_free(ON_HOST, pinned);
    return 1;
}
