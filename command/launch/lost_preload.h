/* Looks at a running program's processes, to tell "it used no CUDA" from "it lost the preload". */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* What the search has found, which starts zeroed. */
struct lost_preload {
    char name[32]; /* of a process that had the driver and not the library; or "" */
};

/* Looks at a process and its descendants. It can miss one that lives only between two looks. */
void lost_preload_look_for(struct lost_preload *lost, pid_t process);
