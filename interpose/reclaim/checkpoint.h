/* Checkpoints that this process makes, of itself or of another. Call these without the lock. */
#pragma once

#include "interpose/driver/cuda_api.h"

CUresult checkpoint_lock(int process, CUcheckpointLockArgs *arguments);
CUresult checkpoint_restore(int process, CUcheckpointRestoreArgs *arguments);
