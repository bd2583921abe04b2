/* Returning memory between the program's calls, on threads that end once they have. */
#pragma once

/* Without the lock, after adding to the cache. Starts GPUPOOL_IDLE_RELEASE's thread, if wanted. */
void idle_watch(void);

/* Without the lock. Has the device caches trimmed, for a caller that may not call the driver. */
void idle_trim_soon(void);
