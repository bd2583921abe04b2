/* Which process a record is of, and the prefix of its files, which is unique in the job. */
#pragma once

#include <stdbool.h>

/* Call at load, once the settings are read: the parent may be gone by the first allocation. */
void identity_remember_parent(void);

/* Adds the first entry to this process's record. False if the host has no memory for it. */
bool identity_add_entry(void);

/*
 * The path pattern of the profile's prefix, with a name after a bare folder, and without the suffix
 * if the user has named a file. For the caller to free; NULL if the host has no memory.
 */
char *identity_prefix_pattern(void);
