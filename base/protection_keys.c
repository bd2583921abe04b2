#include "base/protection_keys.h"

#ifdef __x86_64__

#include <cpuid.h>
#include <immintrin.h>
#include <stdbool.h>

enum { EXTENDED_FEATURES = 7 };

/* A virtual machine takes tens of microseconds to answer. */
static bool are_enabled(void)
{
    static _Atomic enum { UNKNOWN, ENABLED, DISABLED } keys;
    if (keys == UNKNOWN) {
        unsigned unused = 0;
        unsigned features = 0;
        __get_cpuid_count(EXTENDED_FEATURES, 0, &unused, &unused, &features, &unused);
        keys = features & bit_OSPKE ? ENABLED : DISABLED;
    }
    return keys == ENABLED;
}

__attribute__((target("pku"))) uint32_t protection_keys_get_rights(void)
{
    return are_enabled() ? _rdpkru_u32() : 0;
}

__attribute__((target("pku"))) void protection_keys_set_rights(uint32_t rights)
{
    if (are_enabled())
        _wrpkru(rights);
}

#else

uint32_t protection_keys_get_rights(void)
{
    return 0;
}

void protection_keys_set_rights(uint32_t rights)
{
    (void)rights;
}

#endif
