/* Which address a lookup returns, by dlsym or by cuGetProcAddress: the hook's, or the driver's. */
#pragma once

#include <stdbool.h>

struct hook {
    void *function;
    bool essential; /* pooling is unsafe if the program can get round the hook */
};

const struct hook *hook_named(const char *name);
bool hook_is_in_driver(const struct hook *hook);

/* Whether `address` is this call's: in the driver, in a library between, or the hook itself. */
bool hook_stands_for(const struct hook *hook, const void *address);

/*
 * Whether no other library hooks dlsym or one of the hooked functions. Such a library may go round
 * the hooks on purpose to reach the driver, and would call itself for ever if it were led back.
 */
bool hooks_are_alone(void);

/* What dlsym gives `caller`, which may be a library that hooks the driver beneath the pool. */
void *hook_for_lookup(const struct hook *hook, void *address, const void *caller);
