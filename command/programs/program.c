#include "command/programs/program.h"

#include "command/common/command.h"
#include "config/launched.h"

#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

/* The linker's name for this program's own header. */
extern const ElfW(Ehdr) __ehdr_start;

bool program_is_at(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0;
}

static int open_if_runnable(const char *path)
{
    return program_is_at(path) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
}

/* The file that execvp() would choose, or -1. */
static int open_program(const char *name)
{
    if (strchr(name, '/'))
        return open_if_runnable(name);
    for (const char *folder = getenv("PATH") ?: "/bin:/usr/bin";; folder++) {
        char path[PATH_MAX];
        int length = (int)strcspn(folder, ":");
        snprintf(path, sizeof path, "%.*s%s%s", length, folder, length ? "/" : "", name);
        int file = open_if_runnable(path);
        folder += length;
        if (file >= 0 || !*folder)
            return file;
    }
}

static bool has_loader(int file, const ElfW(Ehdr) * header)
{
    ElfW(Phdr) part;
    for (size_t i = 0; i < header->e_phnum; i++)
        if (pread(file, &part, sizeof part, (off_t)(header->e_phoff + i * sizeof part)) !=
                sizeof part ||
            part.p_type == PT_INTERP)
            return true;
    return false;
}

static bool gains_privileges(int file)
{
    struct stat status;
    return fstat(file, &status) == 0 &&
           (((status.st_mode & S_ISUID) && status.st_uid != getuid()) ||
            ((status.st_mode & S_ISGID) && status.st_gid != getgid()) ||
            (getuid() != 0 && fgetxattr(file, "security.capability", NULL, 0) > 0));
}

/* Why the loader would ignore LD_PRELOAD for the file; or NULL, also for a script. */
static const char *obstacle_in(int file)
{
    ElfW(Ehdr) header;
    if (read(file, &header, sizeof header) != sizeof header ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
        return NULL;
    if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_machine != __ehdr_start.e_machine)
        return "is built for another architecture";
    if (!has_loader(file, &header))
        return "is statically linked";
    return gains_privileges(file) ? "is set-user-ID, set-group-ID or has capabilities" : NULL;
}

bool program_takes_preload(const char *name)
{
    int file = open_program(name);
    if (file < 0)
        return true;
    const char *obstacle = obstacle_in(file);
    close(file);
    if (obstacle)
        log_to_stderr("the preload cannot take: %s %s", name, obstacle);
    return !obstacle;
}

int program_exec(char **command)
{
    execvp(command[0], command);
    int error = errno;
    bool is_here = !strchr(command[0], '/') && error == ENOENT && access(command[0], X_OK) == 0;
    log_to_stderr("cannot run %s: %s", command[0],
                  is_here ? "it is not in PATH; put ./ before it" : strerror(error));
    return error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}

int program_launch(char **command)
{
    char id[32];
    snprintf(id, sizeof id, "%d", getpid());
    setenv(LAUNCHED_VARIABLE, id, true);
    return program_exec(command);
}
