/* Checkpoints that this process makes, of itself or of another. */
#pragma once

#include "interpose/driver/cuda_api.h"
#include "interpose/state/locking.h"

WITHOUT_LOCK CUresult checkpoint_lock(int process, CUcheckpointLockArgs *arguments);
WITHOUT_LOCK CUresult checkpoint_restore(int process, CUcheckpointRestoreArgs *arguments);
