#include "report/misuse.h"

#include "report/log.h"
#include "report/text.h"

#include <inttypes.h>

void misuse_print(const struct misuse *misuse)
{
    const char *memory = misuse->block_is_pinned ? "pinned" : "device";
    switch (misuse->kind) {
    case MISUSE_UNKNOWN:
        log_warning("invalid free: %s(%#" PRIx64 "): no such allocation; already freed?",
                    misuse->call, misuse->address);
        break;
    case MISUSE_DOUBLE_FREE:
        log_warning("double free: %s(%#" PRIx64 "): already freed", misuse->call, misuse->address);
        break;
    case MISUSE_INTERIOR:
        log_warning("interior free: %s(%#" PRIx64 "): %s into the %s block of %s at %#" PRIx64,
                    misuse->call, misuse->address,
                    text_count(misuse->address - misuse->block_address, "byte").chars, memory,
                    text_size(misuse->block_size).chars, misuse->block_address);
        break;
    case MISUSE_WRONG_KIND:
        log_warning("wrong kind of free: %s(%#" PRIx64 "): a %s block of %s needs %s", misuse->call,
                    misuse->address, memory, text_size(misuse->block_size).chars,
                    misuse->block_is_pinned ? "cudaFreeHost" : "cudaFree");
        break;
    }
}
