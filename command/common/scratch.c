#include "command/common/scratch.h"

#include "command/common/command.h"
#include "report/io/output.h"
#include "report/io/text.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <string.h>
#include <unistd.h>

enum { OPEN_FOLDER_LIMIT = 4 };

static const char *parent(void)
{
    return *(getenv("TMPDIR") ?: "") ? getenv("TMPDIR") : "/tmp";
}

bool scratch_make_folder(char path[PATH_MAX])
{
    char pattern[PATH_MAX];
    snprintf(pattern, sizeof pattern, "%s/gpupool.XXXXXX", parent());
    if (mkdtemp(pattern) && realpath(pattern, path))
        return true;
    log_to_stderr("cannot make a folder in %s (set TMPDIR): %s", parent(), strerror(errno));
    return false;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *position)
{
    (void)status;
    (void)type;
    (void)position;
    remove(path);
    return 0;
}

void scratch_remove_folder(const char *path)
{
    nftw(path, remove_entry, OPEN_FOLDER_LIMIT, FTW_DEPTH | FTW_PHYS);
}

bool scratch_write(const char *path, const void *data, size_t size)
{
    int file = output_open(path, O_TRUNC);
    int error = file < 0 ? errno : output_write(file, data, size);
    if (file >= 0 && close(file) != 0 && !error)
        error = errno;
    if (error)
        log_to_stderr("cannot write in %s (set TMPDIR): %s", parent(), strerror(error));
    return !error;
}

bool scratch_has_space(const char *folder)
{
    static const char block[BUFSIZ];
    char path[PATH_MAX + 8];
    snprintf(path, sizeof path, "%s/space", folder);
    bool has_space = scratch_write(path, block, sizeof block);
    unlink(path);
    return has_space;
}

static FILE *open_nameless(void)
{
    char pattern[PATH_MAX];
    snprintf(pattern, sizeof pattern, "%s/gpupool.XXXXXX", parent());
    int file = mkostemp(pattern, O_CLOEXEC);
    if (file < 0)
        return NULL;
    unlink(pattern);
    return must(fdopen(file, "w+"));
}

FILE *scratch_copy(FILE *source, const char *name, size_t limit)
{
    FILE *copy = open_nameless();
    char buffer[BUFSIZ];
    size_t total = 0;
    for (size_t length = 1; copy && !ferror(copy) && length > 0 && total <= limit;
         total += length) {
        length = fread(buffer, 1, sizeof buffer, source);
        fwrite(buffer, 1, length, copy);
    }
    if (ferror(source))
        log_to_stderr("cannot read %s: %s", name, strerror(errno));
    else if (!copy || ferror(copy) || fseek(copy, 0, SEEK_SET) != 0)
        log_to_stderr("cannot copy %s to %s (set TMPDIR): %s", name, parent(), strerror(errno));
    else if (total > limit)
        log_to_stderr("%s is longer than %s; give it as a file", name, text_size(limit).chars);
    else
        return copy;
    if (copy)
        fclose(copy);
    return NULL;
}
