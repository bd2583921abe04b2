/* Telling the program's own code from the libraries that it calls. */
#pragma once

#include "report/io/text.h"
#include "report/symbols/symbols.h"

#define LIBRARY_C "libc"
#define LIBRARY_CXX "libstdc++"
#define LIBRARY_CUDA "CUDA"
#define LIBRARY_PYTHON "Python"

/* Parts of the paths of CuPy's pool, and of the code that `gpupool profile` puts in front of it. */
#define CUPY_POOL "/cupy/cuda/memory."
#define CUPY_WRAPPER "/gpupool_cupy.py"

/* What is known of one library. A list has its items parted by |, and may be NULL. */
struct library {
    const char *name;

    /* The lists that tell which frames are the library's. */
    const char *modules;    /* how a module's file name starts */
    const char *namespaces; /* how a function's name starts, for templates in the program */
    const char *folders;    /* parts of paths, for inlined functions and for Python's own */
    const char *packages;   /* how a path in site-packages starts; others go by their own name */

    /* The fields that tell whose an allocation is. Their lists have parts of modules' paths. */
    const char *cache_code;   /* allocates for a framework's caches, which last until the exit */
    const char *binding_code; /* allocates for its caller */
    bool is_cached_by_frameworks; /* so all of its modules allocate for their caller */

    const char *pool_module; /* a part of a path, which shows that its own pool is loaded */
    const char *pool_advice;
};

/* Ends with a NULL name. */
extern const struct library libraries[];

enum match { AT_START, ANYWHERE };

/* Whether an item of the list is in the text. The list and the text may be NULL. */
bool library_list_matches(const char *list, enum match match, const char *text);

/* The library's name for people, or "" for the program's own code. `name` is shortened, or NULL. */
struct text library_of(const struct source_location *location, const char *name);
