#include "base/sandbox.h"

#include "base/kernel_text.h"

#include <stdint.h>

static _Atomic size_t filters_at_start = SIZE_MAX;

/* A kernel before 5.9 gives only the mode, which still tells none from some. */
static size_t count_filters(void)
{
    return kernel_text_sum("/proc/thread-self", "status", "Seccomp:", "Seccomp_filters:");
}

void sandbox_remember(void)
{
    filters_at_start = count_filters();
}

bool sandbox_has_tightened(void)
{
    size_t count = count_filters();
    return count != NO_FIGURE && count > filters_at_start;
}
