/* Reading memory that may not be there, with no handler for faults. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The smallest page of any supported machine. */
enum { PROBE_PAGE = 4096 };

/* Pages that were found readable. Memory can go, so one serves one walk. A zeroed one is empty. */
struct probe {
    uintptr_t pages[16];
};

/* Asks the kernel about each page that is new to the probe. Safe in a signal handler. */
bool probe_is_readable(struct probe *probe, uintptr_t start, size_t size);

/* Has the kernel copy memory that another thread may unmap at any moment. */
bool probe_copy(void *copy, uintptr_t start, size_t size);

/* Reads an address that is known to be readable, whatever a sanitizer thinks of it. */
__attribute__((no_sanitize("address", "thread", "undefined"))) static inline uintptr_t
word_at(uintptr_t address)
{
    // NOLINTNEXTLINE(performance-no-int-to-ptr,clang-analyzer-core.NullDereference)
    return *(const volatile uintptr_t *)address;
}
