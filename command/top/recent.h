/* What a history shows of the last seconds, for the lines that growth.h gives no verdict on. */
#pragma once

#include "report/analysis/profile_reader.h"

/* In bytes a second, and negative for a fall. 0 if the history only varies as it did before. */
double recent_rate(const struct space *space, const uint64_t *history);

bool recent_has_memory(const struct space *space, const uint64_t *history);
