/* bystander PLUGIN: never uses CUDA, and must not be able to tell that the library is there. */
#include "tests/support/check.h"

#include <dirent.h>
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

static int count_threads(void)
{
    DIR *tasks = opendir("/proc/self/task");
    CHECK(tasks);
    int count = 0;
    for (const struct dirent *entry = NULL; (entry = readdir(tasks));)
        count += entry->d_name[0] != '.';
    closedir(tasks);
    return count;
}

static void check_missing(void *handle, const char *name)
{
    CHECK(!dlsym(handle, name));
    const char *error = dlerror();
    CHECK(error && strstr(error, name));
    CHECK(!dlerror());
}

int main(int argc, char **argv)
{
    CHECK(argc == 2 && !dlerror());
    CHECK(dlsym(RTLD_DEFAULT, "puts") && !dlerror());
    /* From the program, the next library is the preloaded one; from that one, it is not. */
    CHECK_EQUAL(dlsym(RTLD_NEXT, "dlsym"), dlsym(RTLD_DEFAULT, "dlsym"));

    void *plugin = dlopen(argv[1], RTLD_NOW | RTLD_LOCAL);
    void (*plugin_check)(void) = dlsym(plugin, "plugin_check");
    CHECK(plugin_check);
    plugin_check();

    check_missing(RTLD_DEFAULT, "plugin_marker");
    check_missing(RTLD_DEFAULT, "cuMemAlloc_v2");
    check_missing(dlopen(NULL, RTLD_NOW), "cuGetProcAddress_v2");
    check_missing(plugin, "cuMemAlloc_v2");
    check_missing(plugin, "cudnnCreate");
    CHECK(!dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD));

    /* Printed rather than checked, as an emulator has threads of its own. */
    printf("%d threads\n", count_threads());
    return 0;
}
