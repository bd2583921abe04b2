/* A preload that makes the program's own file slow to read, as much debug information does. */
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Longer than two of the time-outs of the checks at exit. */
enum { STEPS = 110, STEP_MICROSECONDS = 100000 };

static void keep_busy_once(void)
{
    static int step;
    if (step == 0)
        fputs("reading slowly\n", stderr);
    for (; step < STEPS; step++)
        usleep(STEP_MICROSECONDS);
}

int open(const char *path, int flags, ...)
{
    if (strcmp(path, "/proc/self/exe") == 0)
        keep_busy_once();
    return (int)syscall(SYS_openat, AT_FDCWD, path, flags, 0600);
}
