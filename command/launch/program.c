#include "command/launch/program.h"

#include "command/common/command.h"
#include "command/launch/script.h"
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

const char *program_verb = "run";

static bool is_file(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

bool program_is_at(const char *path)
{
    return is_file(path) && access(path, X_OK) == 0;
}

/* Finds the file that execvp() would choose. */
static bool find_program(const char *name, char path[PATH_MAX])
{
    if (strchr(name, '/'))
        return snprintf(path, PATH_MAX, "%s", name) < PATH_MAX && program_is_at(path);
    for (const char *folder = getenv("PATH") ?: "/bin:/usr/bin";; folder++) {
        int length = (int)strcspn(folder, ":");
        snprintf(path, PATH_MAX, "%.*s%s%s", length, folder, length ? "/" : "", name);
        if (program_is_at(path))
            return true;
        folder += length;
        if (!*folder)
            return false;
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
    char path[PATH_MAX];
    int file = find_program(name, path) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (file < 0)
        return true;
    const char *obstacle = obstacle_in(file);
    close(file);
    if (obstacle)
        log_to_stderr("the preload cannot take: %s %s", name, obstacle);
    return !obstacle;
}

/* `before` goes directly in front of the path in the example. */
static void advise(const char *path, const char *advice, const char *before)
{
    const char *quote = strpbrk(path, " \t\"$&()*;<>?[\\`|") ? "'" : "";
    log_to_stderr("cannot run %s: %s, as in: gpupool %s -- %s%s%s%s", path, advice, program_verb,
                  before, quote, path, quote);
}

/* An environment's Python is usually called python, which a system's may lack. */
static void advise_interpreter(const char *path, const struct script *script, const char *cause)
{
    char advice[128];
    char before[PATH_MAX];
    bool has_plain_name = !script->has_first_line && strcmp(script->interpreter, "python3") == 0 &&
                          find_program("python", before);
    snprintf(advice, sizeof advice, "%s; put its interpreter before it", cause);
    snprintf(before, sizeof before, "%s ", has_plain_name ? "python" : script->interpreter);
    advise(path, advice, before);
}

/* Explains a file that execvp() does not choose. */
static void explain_passed_over(const char *path)
{
    struct script script = script_read(path);
    bool is_executable = program_is_at(path);
    if (is_executable && !script_is_foreign_to_sh(&script))
        advise(path, "it is not in PATH; put ./ before it", "./");
    else if (*script.interpreter)
        advise_interpreter(path, &script,
                           is_executable ? "it has no #! line" : "it is not executable");
    else
        log_to_stderr("cannot run %s: %s; make it executable with chmod +x%s, or put its "
                      "interpreter before it",
                      path, strerror(EACCES), strchr(path, '/') ? "" : " and put ./ before it");
}

/* Explains a file that the kernel has refused. */
static void explain_refused(const char *path, const struct script *script, int error)
{
    if (error == ENOEXEC)
        advise_interpreter(path, script, "it has no #! line");
    else if (error == ENOENT && script->has_carriage_return)
        advise_interpreter(path, script, "its #! line ends with a carriage return");
    else if (error == ENOENT && script->has_first_line)
        log_to_stderr("cannot run %s: its #! line names %s, which is missing; correct that line, "
                      "or put an interpreter before the script",
                      path, script->interpreter);
    else
        log_to_stderr("cannot run %s: %s", path, strerror(error));
}

int program_exec(char **command)
{
    char path[PATH_MAX];
    bool is_found = find_program(command[0], path);
    struct script script = is_found ? script_read(path) : (struct script){0};
    /* execvp() hands a file with no #! line to sh, which would run Python's lines as commands. */
    if (script_is_foreign_to_sh(&script))
        execv(path, command);
    else
        execvp(command[0], command);
    int error = errno;
    if (is_found)
        explain_refused(path, &script, error);
    else if (is_file(command[0]))
        explain_passed_over(command[0]);
    else
        log_to_stderr("cannot run %s: %s", command[0], strerror(error));
    return error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}

int program_launch(char **command)
{
    char id[32];
    snprintf(id, sizeof id, "%d", getpid());
    setenv(LAUNCHED_VARIABLE, id, true);
    return program_exec(command);
}
