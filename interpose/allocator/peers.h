/* Which contexts can reach another's device memory, so that a free can wait for them too. */
#pragma once

#include "interpose/driver/cuda_api.h"

/* Without the lock. The current context gains or loses access to the memory of `owner`. */
CUresult peers_enable(CUcontext owner, unsigned flags);
CUresult peers_disable(CUcontext owner);
