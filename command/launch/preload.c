#include "command/launch/preload.h"

#include "base/prefix.h"
#include "command/common/command.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define LIBRARY "libgpupool.so"

static void append(const char *variable, const char *entry)
{
    const char *list = getenv(variable) ?: "";
    char *longer = NULL;
    if (asprintf(&longer, "%s%s%s", list, *list ? ":" : "", entry) < 0 ||
        setenv(variable, longer, true) != 0)
        out_of_memory();
    free(longer);
}

/* Beside the command in a build folder, or where `make install` put it. Either may be moved. */
bool preload_find_library(char found[PATH_MAX])
{
    static const char *const relative_paths[] = {LIBRARY, "../lib/" LIBRARY};
    char folder[PATH_MAX];
    if (!realpath("/proc/self/exe", folder)) {
        log_to_stderr("cannot find " LIBRARY ", as /proc is not mounted");
        return false;
    }
    *strrchr(folder, '/') = '\0';
    for (size_t i = 0; i < sizeof relative_paths / sizeof *relative_paths; i++) {
        char path[2 * PATH_MAX];
        snprintf(path, sizeof path, "%s/%s", folder, relative_paths[i]);
        if (realpath(path, found) && access(found, R_OK) == 0)
            return true;
    }
    log_to_stderr("cannot find " LIBRARY " in %s or in ../lib from there", folder);
    return false;
}

bool preload_is_gpupool(const char *path)
{
    return starts_with(basename(path), LIBRARY);
}

void preload_remove(void)
{
    char *list = must(strdup(getenv("LD_PRELOAD") ?: ""));
    unsetenv("LD_PRELOAD");
    for (char *rest = list, *entry = NULL; (entry = strsep(&rest, PRELOAD_SEPARATORS));)
        if (*entry && !preload_is_gpupool(entry))
            append("LD_PRELOAD", entry);
    free(list);
}

/* AddressSanitizer refuses to start behind any preload, in case that replaces malloc. */
static void allow_address_sanitizer(void)
{
    if (!strstr(getenv("ASAN_OPTIONS") ?: "", "verify_asan_link_order"))
        append("ASAN_OPTIONS", "verify_asan_link_order=0");
}

/* The library goes last, so that other preloads see every call as before. */
bool preload_add(void)
{
    char path[PATH_MAX];
    if (!preload_find_library(path))
        return false;
    preload_remove();
    allow_address_sanitizer();
    if (!strpbrk(path, PRELOAD_SEPARATORS)) {
        append("LD_PRELOAD", path);
        return true;
    }
    if (strpbrk(path, ":;")) {
        log_to_stderr("the loader cannot preload %s, as its path has a colon or a semicolon", path);
        return false;
    }
    /* The search path may have spaces. */
    append("LD_PRELOAD", basename(path));
    *strrchr(path, '/') = '\0';
    append("LD_LIBRARY_PATH", path);
    return true;
}
