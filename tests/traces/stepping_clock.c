/* A preload whose clock advances by CLOCK_STEP_US at each reading, however fast the machine is. */
#include <stdlib.h>
#include <time.h>

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
int clock_gettime(clockid_t clock, struct timespec *time)
{
    static long microseconds = 1;
    (void)clock;
    microseconds += strtol(getenv("CLOCK_STEP_US") ?: "0", NULL, 10);
    *time = (struct timespec){.tv_sec = microseconds / 1000000,
                              .tv_nsec = microseconds % 1000000 * 1000};
    return 0;
}
