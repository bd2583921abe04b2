/* One line for each free that the driver refuses. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum misuse_kind { MISUSE_UNKNOWN, MISUSE_DOUBLE_FREE, MISUSE_INTERIOR, MISUSE_WRONG_KIND };

struct misuse {
    enum misuse_kind kind;
    const char *call;
    uint64_t address;

    /* The live block at that address, if there is one. */
    uint64_t block_address;
    size_t block_size;
    bool block_is_pinned;
};

void misuse_print(const struct misuse *misuse);
