/* Where symbols are read: one thread at a time, on a large stack, and not across a fork. */
#pragma once

#include <pthread.h>
#include <stdbool.h>

/*
 * Calls `work` on the large stack. False, without the call, if waiting for its lock would deadlock.
 * The work may call this again.
 */
bool symbolizer_stack_run(void (*work)(void *), void *data);

bool symbolizer_stack_is_used_by(pthread_t thread);

/* Call once, at load. */
void symbolizer_stack_prepare_for_forks(void);
