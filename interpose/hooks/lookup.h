/* The table of known calls, and the choice of which address a lookup returns. */
#pragma once

#include "interpose/driver/driver.h"

#include <stddef.h>

struct call {
    const char *name;
    size_t slot;    /* its offset in struct driver */
    void *hook;     /* NULL if it is not hooked */
    bool essential; /* pooling is unsafe if the program can get round the hook */
};

/* Ends with a NULL name. */
extern const struct call calls[];

void call_store(const struct call *call, struct driver *table, void *address);

const struct call *hook_named(const char *name);
bool hook_is_in_driver(const struct call *call);

/* Whether `address` is this call's: in the driver, in a library between, or the hook itself. */
bool hook_stands_for(const struct call *call, const void *address);

/* The hook, unless `caller` is the library that the hook forwards to: that would never end. */
void *hook_for_caller(const struct call *call, void *address, const void *caller);

/* The same for dlsym, whose caller may be a library that hooks the driver beneath the pool. */
void *hook_for_lookup(const struct call *call, void *address, const void *caller);
