/* Looks at a running program's processes, to tell "it used no CUDA" from "it lost the preload". */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* Zero it. */
struct witness {
    char unhooked[32]; /* the name of a process that had the driver and not the library; or "" */
};

/* Looks at a process and its descendants. It can miss one that lives only between two looks. */
void witness_look(struct witness *witness, pid_t process);
