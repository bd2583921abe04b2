/* Where symbols are read: one thread at a time, on a large stack, and not across a fork. */
#pragma once

#include <stdbool.h>

/* False, without having called `work`, if waiting for a turn would deadlock. */
bool symbolizer_stack_run(void (*work)(void *), void *data);

/* Call once, at load. */
void symbolizer_stack_prepare_for_forks(void);
