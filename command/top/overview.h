/* The rows of each GPU and of its processes. */
#pragma once

#include "command/top/cards.h"
#include "command/top/holdings.h"
#include "command/top/table.h"
#include "command/top/view.h"

#define NO_JOB_NOTE "No profiled job is running. Start one with: gpupool profile -- PROGRAM"
#define NO_ANSWER_NOTE "NVML does not answer, so GPUs' totals and other processes are missing."

/* Sorts the holdings, and adds every row. `cards` is NULL while NVML has not answered. */
void overview_add(struct table *table, const struct view *view, struct holding **holdings,
                  const struct cards *cards);
