/* Reads places inside the process, with libbacktrace and the C++ demangler. */
#include "report/places.h"

#include <stdlib.h>
#include <string.h>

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

/* libbacktrace knows the modules that were loaded when it started, and never frees what it read. */
static _Atomic int readings_left = 8;

struct lookup {
    const struct frame *frame;
    place_visitor *visit;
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

struct tables *places_current_tables(void)
{
    static struct tables *tables;
    static struct load_counts read_at;
    struct load_counts now = module_load_counts();
    if (tables && now.loads == read_at.loads && now.unloads == read_at.unloads)
        return tables;
    /* Old tables are right, if incomplete, until other code takes the place of theirs. */
    if (readings_left <= 0)
        return now.unloads == read_at.unloads ? tables : NULL;
    readings_left--;
    read_at = now;
    return tables = backtrace_create_state(NULL, false, ignore_error, NULL);
}

void places_allow_one_more_reading(void)
{
    readings_left++;
}

static void note_symbol(void *data, uintptr_t pc, const char *name, uintptr_t start, uintptr_t size)
{
    (void)pc;
    (void)start;
    (void)size;
    ((struct lookup *)data)->symbol = name;
}

static int visit_place(void *data, uintptr_t pc, const char *file, int line, const char *function)
{
    (void)pc;
    struct lookup *lookup = data;
    const char *name = function ? function : lookup->symbol;
    /* The demangler would also take a function called "f" for the type float. */
    char *readable = name && strncmp(name, "_Z", 2) == 0 ? __cxa_demangle(name, 0, 0, 0) : NULL;
    lookup->visit(&(struct place){lookup->frame, readable ? readable : name, file, line},
                  lookup->data);
    free(readable);
    lookup->visited = true;
    return 0;
}

bool places_visit(struct tables *tables, const struct frame *frame, place_visitor *visit,
                  void *data)
{
    struct lookup lookup = {frame, visit, .data = data};
    uintptr_t address = frame_address(frame);
    if (!address)
        return false;
    backtrace_syminfo(tables, address, note_symbol, ignore_error, &lookup);
    backtrace_pcinfo(tables, address, visit_place, ignore_error, &lookup);
    if (!lookup.visited)
        visit_place(&lookup, address, NULL, 0, NULL);
    return true;
}
