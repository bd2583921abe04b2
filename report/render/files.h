/* Writing a profile out, from the process itself or from the command. One thread at a time. */
#pragma once

#include "report/analysis/resolved_profile.h"

/* Writes PREFIX.pb and PREFIX.html, and says so. False after a warning if either fails. */
bool profile_files_write(const struct resolved_profile *resolved, const char *prefix);

/* Writes PREFIX.html, with several profiles side by side. The list ends with NULL. */
bool profile_files_write_page(const struct resolved_profile *const *list, const char *prefix);

/* Prints some of a profile to the log. */
typedef void profile_text(struct resolved_profile *resolved);

/* Prints the text, and writes the files under the process's own prefix. */
void profile_files_present(const struct profile *profile, profile_text *text);
