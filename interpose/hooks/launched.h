/* What the library does for a program that the gpupool command started. */
#pragma once

/* Call when the library loads. `gpupool run` is gone by then, and cannot say that nothing came. */
void launched_watch(void);

/* Tells `gpupool check` of a leak or misuse. */
void launched_mark_fault(void);
