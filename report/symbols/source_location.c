/* Reads source locations inside the process, with libbacktrace and the C++ demangler. */
#include "report/symbols/source_location.h"

#include "base/clock.h"
#include "report/io/descriptors.h"

#include <fcntl.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define HASH_NONFATAL_OOM 1
#include <uthash.h>

/* Declared here, as only some of the compilers that have these functions have a header for them. */
typedef void error_callback(void *data, const char *message, int number);
typedef int line_callback(void *data, uintptr_t pc, const char *file, int line, const char *name);
typedef void symbol_callback(void *data, uintptr_t pc, const char *name, uintptr_t start,
                             uintptr_t size);
struct tables *backtrace_create_state(const char *program, int threaded, error_callback *on_error,
                                      void *data);
int backtrace_pcinfo(struct tables *tables, uintptr_t pc, line_callback *on_line,
                     error_callback *on_error, void *data);
int backtrace_syminfo(struct tables *tables, uintptr_t pc, symbol_callback *on_symbol,
                      error_callback *on_error, void *data);
char *__cxa_demangle(const char *name, char *buffer, size_t *length, int *status);

/* What has been read of one module's file. libbacktrace never frees its tables. */
struct debug_info {
    const struct module *module;
    struct tables *tables; /* NULL if the file had another build, or was missing */
    struct stat file;      /* at that time */
    char held[32];         /* the path of a descriptor that holds the file open, or "" */
    UT_hash_handle hh;
};

static _Thread_local bool is_opening_tables;

struct lookup {
    const struct frame *frame;
    location_visitor *visit;
    void *data;
    const char *symbol;
    bool visited;
};

static void ignore_error(void *data, const char *message, int number)
{
    (void)data;
    (void)message;
    (void)number;
}

typedef int module_callback(struct dl_phdr_info *info, size_t size, void *data);
int __real_dl_iterate_phdr(module_callback *visit, void *data);
int __wrap_dl_iterate_phdr(module_callback *visit, void *data);

/*
 * libbacktrace would read every module that is loaded, by the loader's name for it and under the
 * loader's lock. The linker's --wrap sends it here, where it is told that the one file that it was
 * given is the whole program, at address 0.
 */
__attribute__((used)) int __wrap_dl_iterate_phdr(module_callback *visit, void *data)
{
    if (!is_opening_tables)
        return __real_dl_iterate_phdr(visit, data);
    return visit(&(struct dl_phdr_info){.dlpi_name = ""}, sizeof(struct dl_phdr_info), data);
}

static void note_symbol(void *data, uintptr_t pc, const char *name, uintptr_t start, uintptr_t size)
{
    (void)pc;
    (void)start;
    (void)size;
    ((struct lookup *)data)->symbol = name;
}

static int visit_location(void *data, uintptr_t pc, const char *file, int line,
                          const char *function)
{
    (void)pc;
    struct lookup *lookup = data;
    const char *name = function ? function : lookup->symbol;
    /* The demangler would also take a function called "f" for the type float. */
    char *readable = name && strncmp(name, "_Z", 2) == 0 ? __cxa_demangle(name, 0, 0, 0) : NULL;
    lookup->visit(&(struct source_location){.frame = lookup->frame,
                                            .function = readable ? readable : name,
                                            .file = file,
                                            .line = line},
                  lookup->data);
    free(readable);
    lookup->visited = true;
    return 0;
}

/* With no path, libbacktrace reads the running program, even if its file has been replaced. */
static struct tables *open_tables(const char *path)
{
    struct tables *tables = backtrace_create_state(path, false, ignore_error, NULL);
    is_opening_tables = true;
    if (tables) /* the first look-up reads the file */
        backtrace_syminfo(tables, 0, note_symbol, ignore_error, &(struct lookup){0});
    is_opening_tables = false;
    return tables;
}

/* The module's record, or NULL if the host has no memory for one. */
static struct debug_info *debug_info_of(const struct module *module)
{
    static struct debug_info *by_module;
    struct debug_info *info = NULL;
    HASH_FIND_PTR(by_module, &module, info);
    if (info || !(info = calloc(1, sizeof *info)))
        return info;
    info->module = module;
    HASH_ADD_PTR(by_module, module, info);
    if (info->hh.tbl)
        return info;
    free(info);
    return NULL;
}

/* Tables keep their file mapped, so they outlast its removal, but not a write to it. */
static void keep_current(struct debug_info *info)
{
    const struct module *module = info->module;
    const struct stat *old = &info->file;
    struct stat now;
    const char *path = *info->held ? info->held : module->file;
    if (stat(path, &now) != 0 || !S_ISREG(now.st_mode))
        return;
    bool is_unchanged =
        now.st_size == old->st_size && nanoseconds_of(now.st_mtim) == nanoseconds_of(old->st_mtim);
    if (is_same_file(&now, old) ? is_unchanged : info->tables != NULL)
        return;
    info->file = now;
    info->tables = build_is_in_file(&module->build, path) ? open_tables(path) : NULL;
}

static struct tables *tables_of(const struct module *module)
{
    struct debug_info *info = debug_info_of(module);
    if (!info)
        return NULL;
    if (!module->is_program)
        keep_current(info);
    else if (!info->tables)
        info->tables = open_tables(NULL);
    return info->tables;
}

void source_locations_hold(const struct module *module)
{
    struct debug_info *info = debug_info_of(module);
    if (!info || *info->held || !build_is_in_file(&module->build, module->file))
        return;
    int file = open(module->file, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file >= 0)
        snprintf(info->held, sizeof info->held, "/proc/self/fd/%d", file);
}

bool source_locations_visit(const struct frame *frame, location_visitor *visit, void *data)
{
    struct lookup lookup = {.frame = frame, .visit = visit, .data = data};
    struct tables *tables = tables_of(frame->module);
    uintptr_t address = frame->offset;
    if (!tables)
        return false;
    backtrace_syminfo(tables, address, note_symbol, ignore_error, &lookup);
    backtrace_pcinfo(tables, address, visit_location, ignore_error, &lookup);
    if (!lookup.visited)
        visit_location(&lookup, address, NULL, 0, NULL);
    return true;
}
