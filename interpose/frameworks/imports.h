/* Putting a hook between one module and a function that it takes from another. */
#pragma once

#include <link.h>
#include <stdbool.h>

/*
 * Makes `module` call `hook` in place of the import whose name starts with `prefix`, after storing
 * that function's address in `real`. False if there is none. Call while the module starts up.
 */
bool imports_replace(const struct link_map *module, const char *prefix, const void *hook,
                     void **real);
