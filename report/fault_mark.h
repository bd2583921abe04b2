/* The file by which `gpupool check` learns of a leak or misuse in any process of its program. */
#pragma once

/* Call the first at load: the program may change its environment later. */
void fault_mark_remember(void);
void fault_mark_set(void);
