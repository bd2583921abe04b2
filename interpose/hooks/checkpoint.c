/* The hooks that begin a checkpoint and restore one. */
#include "interpose/reclaim/checkpoint.h"
#include "interpose/hooks/bind.h"

/* The formatter would take a pointer parameter for a product. */
/* clang-format off */
HOOK(cuCheckpointProcessLock, (int process, CUcheckpointLockArgs *arguments),
     checkpoint_lock(process, arguments))
HOOK(cuCheckpointProcessRestore, (int process, CUcheckpointRestoreArgs *arguments),
     checkpoint_restore(process, arguments))
