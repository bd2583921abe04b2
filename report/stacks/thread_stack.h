/* The stack that the calling thread started on, as opposed to a coroutine's or a signal's. */
#pragma once

#include <stdint.h>

/* Finds the stack's bounds, at a thread's first call. That takes system calls and malloc(). */
void thread_stack_learn(void);

/* Where the stack ends, if it holds the address and its bounds have been learnt; or else 0. */
uintptr_t thread_stack_end_above(uintptr_t address);
