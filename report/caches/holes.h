/* Why a framework's cache cannot serve a request: how its unused bytes lie between its tensors. */
#pragma once

#include "report/record/format.h"

struct holes {
    uint64_t largest;
    size_t pinning_count;
    struct pinning *pinnings; /* one for each sample that has any; for the caller to free */
};

/* One thread at a time, as for caches.h. */
struct holes holes_find(size_t space);
