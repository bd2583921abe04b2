#include "report/stacks/thread_stack.h"

#include <pthread.h>
#include <stdbool.h>
#include <sys/param.h>

/* With no limit on its size, the main thread's stack is said to reach down to a growing heap. */
enum { TRUSTED_SIZE = 128 << 20 };

static _Thread_local struct {
    uintptr_t start, end;
    bool was_asked_for;
} own;

void thread_stack_learn(void)
{
    if (own.was_asked_for)
        return;
    own.was_asked_for = true;
    pthread_attr_t attributes;
    if (pthread_getattr_np(pthread_self(), &attributes) != 0)
        return;
    void *start = NULL;
    size_t size = 0;
    pthread_attr_getstack(&attributes, &start, &size);
    pthread_attr_destroy(&attributes);
    own.start = (uintptr_t)start + size - MIN(size, TRUSTED_SIZE);
    own.end = (uintptr_t)start + size;
}

uintptr_t thread_stack_end_above(uintptr_t address)
{
    return own.start <= address && address < own.end ? own.end : 0;
}
