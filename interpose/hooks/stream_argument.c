#include "interpose/hooks/stream_argument.h"

#include <stddef.h>

enum { IN_NO_ARGUMENT = -1, IN_LAUNCH_CONFIG = -2 };

#define RULE(member, at, stream)                                           \
    [offsetof(union driver, member) / sizeof(void *)] = {.argument = (at), \
                                                         .default_stream = (stream)},
#define RULES_AT(unused, name, at) \
    RULE(untyped_##name, at, CU_STREAM_LEGACY) RULE(untyped_##name##_ptsz, at, CU_STREAM_PER_THREAD)
#define SYNCHRONOUS_RULES(unused, name)                    \
    RULE(untyped_##name, IN_NO_ARGUMENT, CU_STREAM_LEGACY) \
    RULE(untyped_##name##_ptds, IN_NO_ARGUMENT, CU_STREAM_PER_THREAD)

/* These are older than per-thread streams. */
#define OLD_LAUNCH_RULES                                         \
    RULE(untyped_cuLaunch, IN_NO_ARGUMENT, CU_STREAM_LEGACY)     \
    RULE(untyped_cuLaunchGrid, IN_NO_ARGUMENT, CU_STREAM_LEGACY) \
    RULE(untyped_cuLaunchGridAsync, 3, CU_STREAM_LEGACY)

static const struct rule {
    int argument;
    CUstream default_stream; /* what a NULL stream stands for; NULL for a call with no rule */
} rules[CALL_COUNT] = {ORDERED_CALLS(RULES_AT, ) ORDERED_SYNCHRONOUS_CALLS(SYNCHRONOUS_RULES, )
                           OLD_LAUNCH_RULES};

CUstream stream_argument(untyped_call *const *call, const uintptr_t *words)
{
    const struct rule *rule = &rules[(void *const *)call - driver.addresses];
    if (!rule->default_stream || rule->argument == IN_NO_ARGUMENT)
        return rule->default_stream;
    if (rule->argument != IN_LAUNCH_CONFIG)
        return host_pointer(words[rule->argument]) ?: rule->default_stream;
    const CUlaunchConfig *config = host_pointer(words[0]);
    return config && config->hStream ? config->hStream : rule->default_stream;
}
