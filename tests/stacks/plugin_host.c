/* plugin_host STEP...: takes each step in turn, with the library that it loaded last. */
#include "tests/support/check.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void *library;

static void call(const char *name)
{
    void *function = dlsym(library, name);
    CHECK(function);
    ((void (*)(void))function)();
}

static void take(const char *step, const char *operand)
{
    if (strcmp(step, "load") == 0)
        CHECK(library = dlopen(operand, RTLD_NOW));
    else if (strcmp(step, "call") == 0)
        call(operand);
    else if (strcmp(step, "unload") == 0)
        OK(dlclose(library));
    else if (strcmp(step, "cd") == 0)
        OK(chdir(operand));
    else if (strcmp(step, "sh") == 0)
        OK(system(operand)); // NOLINT(cert-env33-c)
    else if (strcmp(step, "report") == 0)
        ((void (*)(void))dlsym(RTLD_DEFAULT, "gpupool_export_report"))();
    else
        CHECK(!"a known step");
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        const char *step = strsep(&argv[i], ":");
        take(step, argv[i] ?: "");
    }
    return 0;
}
