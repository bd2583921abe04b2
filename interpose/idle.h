/* GPUPOOL_IDLE_RELEASE. */
#pragma once

/* Without the lock, after adding to the cache: starts the thread that will return it, if wanted. */
void idle_watch(void);
