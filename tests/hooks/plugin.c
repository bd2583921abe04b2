/* Loaded with RTLD_LOCAL. Its lookups give other answers if dlsym mistakes who is calling. */
#include "tests/support/check.h"

#include <dlfcn.h>
#include <stddef.h>

int plugin_marker;
void plugin_check(void);

void plugin_check(void)
{
    CHECK_EQUAL(dlsym(RTLD_DEFAULT, "plugin_marker"), &plugin_marker);
    CHECK_EQUAL(dlsym(RTLD_NEXT, "plugin_marker"), NULL);
    CHECK(dlerror());
    CHECK(dlsym(RTLD_NEXT, "puts"));
}
