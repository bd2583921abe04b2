/* The processes that started this one, as /proc shows them. These functions may change errno. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* A process is not readable if it is another user's, or has changed its privileges. */
bool ancestor_is_readable(pid_t process);

/* The process's parent; or 0 if there is none, or no telling. */
pid_t ancestor_parent(pid_t process);

/*
 * Whether a process was started with the value that a variable has in this one. False if there is
 * no telling, but true if it has written its title over its variables, as servers do.
 */
bool ancestor_has_same(pid_t process, const char *variable);
