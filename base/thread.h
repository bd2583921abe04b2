/* Threads of the library's own, to which the host's signals are never delivered. */
#pragma once

#include <pthread.h>
#include <stdbool.h>

/* The thread is detached if `joinable` is NULL. */
bool thread_start_own(void *(*run)(void *), void *argument, pthread_t *joinable);
void thread_await(pthread_t thread);

/* False if no thread could start, or it took too long. It is then left running, with `argument`. */
bool thread_run_within(int seconds, void *(*run)(void *), void *argument);

/* For less than a second. Like the waits above, it is not a cancellation point. */
void thread_sleep(long nanoseconds);

/* A moment's rest in a loop that waits for another thread. */
static inline void thread_relax(void)
{
#ifdef __x86_64__
    __builtin_ia32_pause();
#else
    __asm__ volatile("isb");
#endif
}
