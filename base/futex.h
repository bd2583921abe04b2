/* Sleeping on a word of this process's. Neither call is a cancellation point. */
#pragma once

#include <linux/futex.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* Returns at once unless the word has that value. Sets errno as the system call does. */
static inline long futex_wait(_Atomic uint32_t *word, uint32_t value,
                              const struct timespec *timeout)
{
    return syscall(SYS_futex, word, FUTEX_WAIT_PRIVATE, value, timeout);
}

static inline void futex_wake(_Atomic uint32_t *word, uint32_t most_threads)
{
    syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, most_threads);
}
