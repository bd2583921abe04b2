#include "command/frameworks/python_path.h"

#include "command/common/command.h"
#include "command/common/scratch.h"

#include <errno.h>
#include <sys/stat.h>

enum { FOLDER_SIZE = PATH_MAX + 8, FILE_SIZE = FOLDER_SIZE + 32 };

extern const char sitecustomize_py[], gpupool_imports_py[], gpupool_cupy_py[], gpupool_jax_py[];

static const struct {
    const char *name, *text;
} files[] = {
    {.name = "sitecustomize.py", .text = sitecustomize_py},
    {.name = "gpupool_imports.py", .text = gpupool_imports_py},
    {.name = "gpupool_cupy.py", .text = gpupool_cupy_py},
    {.name = "gpupool_jax.py", .text = gpupool_jax_py},
};

/*
 * PYTHONPATH can outlive the folder, or reach a host that lacks it. Another user could then make a
 * folder of that name and have its code run. So the name has a random part that only we can list.
 */
static bool make_inner_folder(const char *scratch, char folder[FOLDER_SIZE])
{
    if (strchr(scratch, ':')) {
        log_to_stderr("PYTHONPATH cannot name %.800s, which has a colon (set TMPDIR)", scratch);
        return false;
    }
    snprintf(folder, FOLDER_SIZE, "%s/XXXXXX", scratch);
    if (mkdtemp(folder))
        return true;
    log_to_stderr("cannot make a folder in %.800s (set TMPDIR): %s", scratch, strerror(errno));
    return false;
}

static bool write_files(const char *folder)
{
    char path[FILE_SIZE];
    for (size_t i = 0; i < sizeof files / sizeof *files; i++) {
        snprintf(path, sizeof path, "%s/%s", folder, files[i].name);
        if (!scratch_write(path, files[i].text, strlen(files[i].text)))
            return false;
    }
    /* If a Python under sudo made this folder, we could not empty it. */
    snprintf(path, sizeof path, "%s/__pycache__", folder);
    mkdir(path, S_IRWXU);
    return true;
}

/* An empty entry would stand for the current folder. */
static void put_first(const char *folder)
{
    const char *rest = getenv("PYTHONPATH") ?: "";
    char *list = NULL;
    if (asprintf(&list, "%s%s%s", folder, *rest ? ":" : "", rest) < 0 ||
        setenv("PYTHONPATH", list, true) != 0)
        out_of_memory();
    free(list);
}

bool python_path_add(char scratch[PATH_MAX])
{
    if (scratch_make_folder(scratch)) {
        char folder[FOLDER_SIZE];
        if (make_inner_folder(scratch, folder) && write_files(folder)) {
            put_first(folder);
            return true;
        }
        scratch_remove_folder(scratch);
    }
    log_warning("CuPy's and JAX's arrays will not show at their own lines");
    return false;
}
