/* Threads of the library's own, to which the host's signals are never delivered. */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

/* The thread is detached if `joinable` is NULL. */
bool thread_start_own(void *(*run)(void *), void *argument, pthread_t *joinable);
void thread_await(pthread_t thread);

/*
 * A detached thread that has neither its creator's real-time priority nor its single core. The
 * caller must have asked sandbox_has_tightened().
 */
bool thread_start_in_background(void *(*run)(void *));

/* Notes the process's CPUs at load, before the program can bind its threads to cores. */
void thread_remember_cpus(void);

/* Returns what to pass to thread_restore_cancellation(). */
static inline int thread_defer_cancellation(void)
{
    int earlier = 0;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &earlier);
    return earlier;
}

static inline void thread_restore_cancellation(int earlier)
{
    pthread_setcancelstate(earlier, NULL);
}

/* False if no thread could start, or it took too long. It is then left running, with `argument`. */
bool thread_run_within(uint64_t timeout, void *(*run)(void *), void *argument);

/* A sleep is no cancellation point, and nor is any other wait in this file. */
void thread_sleep(uint64_t nanoseconds);

/* A moment's rest in a loop that waits for another thread. */
static inline void thread_relax(void)
{
#ifdef __x86_64__
    __builtin_ia32_pause();
#else
    __asm__ volatile("isb");
#endif
}
