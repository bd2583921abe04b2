#include "report/fault_mark.h"

#include "config/launched.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

static char path[PATH_MAX];

void fault_mark_remember(void)
{
    snprintf(path, sizeof path, "%s", secure_getenv(FAULT_MARK_VARIABLE) ?: "");
}

void fault_mark_set(void)
{
    int error = errno;
    if (*path)
        mknod(path, S_IFREG | S_IRUSR, 0);
    errno = error;
}
