/* A thread's rights to memory that has a protection key, which other threads need not share. */
#pragma once

#include <stdint.h>

/* Where the processor or the kernel has no such keys, the rights are 0 and setting them does
 * nothing. */
uint32_t protection_keys_get_rights(void);
void protection_keys_set_rights(uint32_t rights);
