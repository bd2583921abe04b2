/* Writing a profile out, under names that no other process of the job has. */
#pragma once

#include "report/record/profile.h"

/* Call at load, once the settings are read: the parent may be gone by the end. */
void profile_files_remember_parent(void);

/* Writes both files, and prints the summary if asked to. One thread at a time. */
void profile_files_write(const struct profile *profile, bool with_summary);
