/* gpupool library. */
#include "command/common/command.h"
#include "command/launch/preload.h"

#include <stdio.h>
#include <string.h>

int verb_library(const struct arguments *arguments)
{
    (void)arguments;
    char path[PATH_MAX];
    if (!preload_find_library(path))
        return EXIT_CANNOT_PRELOAD;
    if (strpbrk(path, PRELOAD_SEPARATORS))
        log_to_stderr("LD_PRELOAD cannot hold a path with a space or a colon; use gpupool run");
    puts(path);
    return EXIT_SUCCESS;
}
