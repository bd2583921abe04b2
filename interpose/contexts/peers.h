/* Which contexts can reach another's device memory, so that a free can wait for them too. */
#pragma once

#include "interpose/driver/driver.h"
#include "interpose/state/locking.h"

/* After a call that changes the current context's access. Returns `result`. */
WITHOUT_LOCK CUresult peers_note_access(CUresult result, CUcontext owner, bool has_access);
